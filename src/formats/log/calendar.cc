#include "formats/log/calendar.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

namespace cleave {
namespace {

constexpr std::int64_t kHourLength = 3600;
constexpr std::int64_t kDayLength = 24 * kHourLength;
constexpr std::int64_t kLeapDay = 59;  // Of its year, from 0.
constexpr std::int64_t kFurthestZone = 14 * kHourLength;

std::chrono::year year_numbered(std::int64_t year) {
  return std::chrono::year(static_cast<int>(year));
}

/// Whether a log's clock can have shown `shown` in some zone, when a file's showed `written`.
bool is_same_moment(std::int64_t shown, std::int64_t written) {
  constexpr std::int64_t kZoneStep = kHourLength / 2;
  constexpr std::int64_t kSlack = 90;
  const std::int64_t apart = std::abs(shown - written);
  return apart <= kFurthestZone + kSlack && (apart + kSlack) % kZoneStep <= 2 * kSlack;
}

}  // namespace

LogCalendar::LogCalendar(ClockRules rules)
    : rules_(std::move(rules)),
      cycle_(rules_.has_dates ? Cycle{366 * kDayLength, 90 * kDayLength, kDayLength / 2}
                              : Cycle{kDayLength, 2 * kHourLength, 300}) {}

std::int64_t LogCalendar::distance(const Mark& from, const Mark& to) const {
  return (to.lap - from.lap) * cycle_.length + to.second - from.second;
}

std::optional<LogCalendar::Mark> LogCalendar::follow(std::uint64_t offset,
                                                     const Stamp& stamp) const {
  const std::optional<std::int64_t> second = rules_.second_in_cycle(stamp);
  if (!second) return std::nullopt;
  Mark mark{offset, last_.lap, *second};
  if (marks_.empty()) return mark;
  const std::int64_t step = distance(last_, mark);
  if (step < -cycle_.disorder) ++mark.lap;
  if (step >= cycle_.length - cycle_.disorder) --mark.lap;
  return mark;
}

void LogCalendar::add(std::uint64_t offset, const Stamp& stamp) {
  const std::optional<Mark> mark = follow(offset, stamp);
  if (!mark) return;
  ++stamps_;
  new_laps_ += mark->lap > last_.lap ? 1 : 0;
  last_ = *mark;
  if (marks_.empty() || distance(latest_, last_) > 0) latest_ = last_;
  if (marks_.empty() || std::abs(distance(marks_.back(), last_)) > cycle_.grain)
    marks_.push_back(last_);
}

bool LogCalendar::is_next(const Stamp& stamp) const {
  const std::optional<Mark> mark = follow(0, stamp);
  return mark && !marks_.empty() && std::abs(distance(last_, *mark)) <= cycle_.grain;
}

std::int64_t LogCalendar::time_of(const Mark& mark, std::int64_t base) const {
  if (!rules_.has_dates) return (base + mark.lap) * kDayLength + mark.second;
  const std::chrono::year year = year_numbered(base + mark.lap);
  const bool skips_day = !year.is_leap() && mark.second / kDayLength > kLeapDay;
  const std::int64_t days = std::chrono::sys_days(year / 1 / 1).time_since_epoch().count();
  return (days - (skips_day ? 1 : 0)) * kDayLength + mark.second;
}

bool LogCalendar::is_real(const Mark& mark, std::int64_t base) const {
  return mark.second / kDayLength != kLeapDay || year_numbered(base + mark.lap).is_leap();
}

LogCalendar::Dating LogCalendar::date(ClockRules& rules, std::int64_t written, bool is_day) const {
  std::vector<Mark> marks = marks_.empty() ? std::vector<Mark>(1) : marks_;
  Mark latest = latest_;
  // Times that start over every few lines are in no order, and cannot tell their laps.
  const bool is_shuffled = new_laps_ > 1 && 4 * new_laps_ > stamps_;
  if (is_shuffled) {
    for (Mark& mark : marks) mark.lap = 0;
    latest = std::ranges::max(marks, {}, &Mark::second);
  }
  const std::int64_t now =
      rules_.has_dates ? 1970 + written / (365 * kDayLength) : written / kDayLength;
  std::int64_t base = now + 1 - latest.lap;
  // The log's clock may be ahead of UTC.
  const auto is_too_late = [&](std::int64_t time) {
    if (is_day) return time >= written + kDayLength;
    if (rules_.has_dates) return time > written + kDayLength;
    return time > written + (is_same_moment(time, written) ? 13 * kHourLength : 0);
  };
  while (is_too_late(time_of(latest, base))) --base;
  for (std::int64_t earlier = base; earlier > base - 4; --earlier) {
    if (!std::ranges::all_of(marks, [&](const Mark& mark) { return is_real(mark, earlier); }))
      continue;
    base = earlier;
    break;
  }

  // Lines that have no mark lie within a few grains of the last one that has.
  const std::int64_t margin = 4 * cycle_.grain;
  const std::int64_t start = time_of(marks[0], base);
  std::int64_t earliest = start - cycle_.disorder;
  rules.earliest = earliest;
  rules.rollovers.clear();
  for (const Mark& mark : marks) {
    const std::int64_t time = time_of(mark, base);
    if (time >= earliest + margin && time < earliest + cycle_.length - 2 * margin) continue;
    earliest = time - cycle_.disorder;
    rules.rollovers.push_back({mark.offset, earliest});
  }
  const std::int64_t end = time_of(latest, base);
  const std::chrono::year_month_day day{
      std::chrono::sys_days(std::chrono::days(start / kDayLength))};
  const bool ends_then =
      rules_.has_dates ? std::abs(end - written) <= 2 * kDayLength : is_same_moment(end, written);
  return {fmt::format("{} {} start on {}-{:02}-{:02}", kUndatedTimes,
                      rules_.has_dates ? "year" : "date", static_cast<int>(day.year()),
                      static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day())),
          !is_shuffled && (ends_then || is_day)};
}

}  // namespace cleave
