#pragma once

#include <chrono>
#include <cstdint>

#include "column/time_text.h"
#include "sql/native/function.h"

namespace cleave::sql::native {

constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t unit) {
  return value / unit - (value % unit < 0 ? 1 : 0);
}

constexpr Day day_of(std::int64_t micros) {
  return static_cast<Day>(floor_divide(micros, kMicrosPerDay));
}

constexpr Day day_of(std::chrono::sys_days date) {
  return static_cast<Day>(date.time_since_epoch().count());
}

/// Fails for a day that `std::chrono` and a count of microseconds could not both hold.
inline std::chrono::sys_days checked_days(Day day) {
  constexpr std::int32_t kFarthestDay = 10'000'000;
  const auto number = static_cast<std::int32_t>(day);
  if (number < -kFarthestDay || number > kFarthestDay) {
    fail("a date is more than 27,000 years away; are these milliseconds, taken for seconds?");
  }
  return std::chrono::sys_days(std::chrono::days(number));
}

inline std::int64_t midnight_of(Day day) {
  return checked_days(day).time_since_epoch().count() * kMicrosPerDay;
}

}  // namespace cleave::sql::native
