#pragma once

#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>

#include "write/columnar/buffer.h"

namespace cleave::columnar::orc_format {

/// A Protocol Buffers message, which is how ORC describes a file. Fields are numbered as in ORC's
/// orc_proto.proto, whose classes liborc does not export.
class Message {
 public:
  Message& number(int field, std::uint64_t value) {
    put_key(field, kVarint);
    put(value);
    return *this;
  }

  Message& signed_number(int field, std::int64_t value) { return number(field, zigzag(value)); }

  Message& real(int field, double value) {
    put_key(field, kEightBytes);
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }

  Message& text(int field, std::string_view value) {
    put_key(field, kCounted);
    put(value.size());
    bytes_.append(value);
    return *this;
  }

  Message& message(int field, const Message& value) { return text(field, value.view()); }

  Message& numbers(int field, std::span<const std::uint64_t> values) {
    Message packed;
    for (const std::uint64_t value : values) packed.put(value);
    return values.empty() ? *this : text(field, packed.view());
  }

  [[nodiscard]] std::string_view view() const { return bytes_; }

 private:
  enum WireType : std::uint8_t { kVarint = 0, kEightBytes = 1, kCounted = 2 };

  void put_key(int field, WireType type) { put(field << 3 | type); }

  void put(std::uint64_t value) { write_varint(std::back_inserter(bytes_), value); }

  std::string bytes_;
};

}  // namespace cleave::columnar::orc_format
