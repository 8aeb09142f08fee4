#pragma once

#include <chrono>
#include <cstdint>

#include "core/arithmetic.h"
#include "core/strings.h"
#include "sql/native/function.h"
#include "types/time_text.h"

namespace cleave::sql::native {

/// A number of months, or else of microseconds.
struct TimeUnit {
  Text name;
  std::int64_t months;
  std::int64_t micros;
};

/// Null if `name` is no unit.
inline const TimeUnit* find_time_unit(Text name) {
  static constexpr TimeUnit kUnits[] = {{"year", 12, 0},
                                        {"quarter", 3, 0},
                                        {"month", 1, 0},
                                        {"week", 0, 7 * kMicrosPerDay},
                                        {"day", 0, kMicrosPerDay},
                                        {"hour", 0, 3600 * kMicrosPerSecond},
                                        {"minute", 0, 60 * kMicrosPerSecond},
                                        {"second", 0, kMicrosPerSecond},
                                        {"millisecond", 0, 1000},
                                        {"microsecond", 0, 1}};
  for (const TimeUnit& unit : kUnits) {
    if (unit.name.size() == name.size() && equals_ignoring_case(unit.name, name)) return &unit;
  }
  return nullptr;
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
