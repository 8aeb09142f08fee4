#pragma once

#include <cstdint>
#include <cstring>

namespace cleave {

/// Loads eight bytes, little-endian, from an address that need not be aligned.
inline std::uint64_t load_word(const char* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

}  // namespace cleave
