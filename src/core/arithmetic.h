#pragma once

#include <cstdint>

namespace cleave {

constexpr double share_of(std::uint64_t part, std::uint64_t whole, double if_empty = 0) {
  return whole == 0 ? if_empty : static_cast<double>(part) / static_cast<double>(whole);
}

/// Rounds a negative quotient down too, as a time before 1970 needs.
constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t by) {
  return value / by - (value % by < 0 ? 1 : 0);
}

}  // namespace cleave
