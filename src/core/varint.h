// Unsigned numbers in seven bits a byte, lowest first, as Protocol Buffers and Thrift store them.
#pragma once

#include <cstdint>

namespace cleave {

/// Writes at most ten bytes to the iterator `out`, and returns their end.
template <typename Out, typename Unsigned>
Out write_varint(Out out, Unsigned value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

/// Reads a number and moves `in` past it. It stops at a byte below 0x80, such as a string's NUL.
inline std::uint64_t take_varint(const char*& in) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*in++);
    value |= std::uint64_t{byte & 0x7fU} << (shift % 64);
    if (byte < 0x80) return value;
  }
}

}  // namespace cleave
