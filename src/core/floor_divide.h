#pragma once

#include <cstdint>

namespace cleave {

/// Rounds down, also before 1970.
constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t by) {
  return value / by - (value % by < 0 ? 1 : 0);
}

}  // namespace cleave
