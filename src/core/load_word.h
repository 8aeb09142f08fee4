#pragma once

#include <cstdint>
#include <cstring>

namespace cleave {

/// Eight bytes from anywhere, the first of them lowest.
inline std::uint64_t load_word(const char* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

}  // namespace cleave
