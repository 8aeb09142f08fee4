#pragma once

#include <arrow/type.h>

#include <cstdint>
#include <type_traits>

namespace cleave::columnar {

inline constexpr std::int64_t kSecondsPerDay = 86'400;
inline constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;

/// Calls `work` with the type's ticks per second as a constant, since division is slow otherwise.
template <typename TimeType, typename Work>
auto with_ticks(const arrow::DataType& type, const Work& work) {
  using std::int64_t, std::integral_constant;
  const arrow::TimeUnit::type unit = static_cast<const TimeType&>(type).unit();
  if (unit == arrow::TimeUnit::SECOND) return work(integral_constant<int64_t, 1>());
  if (unit == arrow::TimeUnit::MILLI) return work(integral_constant<int64_t, 1000>());
  if (unit == arrow::TimeUnit::MICRO) return work(integral_constant<int64_t, 1'000'000>());
  return work(integral_constant<int64_t, kNanosecondsPerSecond>());
}

template <typename TimeType>
std::int64_t ticks_in_second(const arrow::DataType& type) {
  return with_ticks<TimeType>(type, [](std::int64_t ticks) { return ticks; });
}

}  // namespace cleave::columnar
