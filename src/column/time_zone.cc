#include "column/time_zone.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>

#include "column/time_text.h"
#include "core/error.h"
#include "core/strings.h"

namespace cleave {
namespace {

// The calendar, and so any zone's last rule, repeats every 400 years.
constexpr std::int64_t kCalendarCycle = 146'097 * kMicrosPerDay;
constexpr std::chrono::sys_days kLastListedDay = std::chrono::year(2500) / 1 / 1;

std::int64_t to_micros(std::chrono::seconds seconds) { return seconds.count() * kMicrosPerSecond; }

}  // namespace

TimeZone::TimeZone(const std::string& name) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (const auto fixed = parse_time("1970-01-01 00:00" + name); fixed && fixed->has_offset) {
    if (const auto midnight = fixed->micros()) {
      periods_.push_back({Limits::min(), Limits::max(), -*midnight});
      return;
    }
  }
  const std::chrono::time_zone* zone = nullptr;
  try {
    zone = std::chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    throw Error(ErrorKind::kUsage,
                fmt::format("--timezone takes a zone such as Asia/Shanghai or +08:00, not '{}'",
                            visible(name)));
  }
  std::chrono::sys_seconds begin = std::chrono::sys_days(std::chrono::year(0) / 1 / 1);
  while (begin < kLastListedDay) {
    const std::chrono::sys_info info = zone->get_info(begin);
    const auto end =
        std::min<std::chrono::sys_seconds>(info.end, kLastListedDay + std::chrono::days(2));
    periods_.push_back({to_micros(begin.time_since_epoch() + info.offset),
                        to_micros(end.time_since_epoch() + info.offset), to_micros(info.offset)});
    begin = end;
  }
}

std::optional<std::int64_t> TimeZone::to_utc(std::int64_t local) const {
  std::int64_t listed = local;
  while (listed >= periods_.back().end) listed -= kCalendarCycle;
  const Period& period = *std::ranges::upper_bound(periods_, listed, {}, &Period::end);
  if (listed < period.begin) return std::nullopt;
  return local - period.offset;
}

}  // namespace cleave
