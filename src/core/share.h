#pragma once

#include <cstdint>

namespace cleave {

constexpr double share_of(std::uint64_t part, std::uint64_t whole, double if_empty = 0) {
  return whole == 0 ? if_empty : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace cleave
