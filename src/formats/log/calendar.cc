#include "formats/log/calendar.h"

#include <fmt/chrono.h>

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

/// Whether `shown` and `written` are the same moment in two time zones.
bool is_same_moment(std::int64_t shown, std::int64_t written) {
  constexpr std::int64_t kZoneStep = kHourLength / 2;
  constexpr std::int64_t kSlack = 90;
  const std::int64_t apart = std::abs(shown - written);
  return apart <= kFurthestZone + kSlack && (apart + kSlack) % kZoneStep <= 2 * kSlack;
}

}  // namespace

LogCalendar::LogCalendar(ClockRules rules)
    : rules_(std::move(rules)),
      period_(rules_.has_dates ? Period{366 * kDayLength, 90 * kDayLength, kDayLength / 2}
                               : Period{kDayLength, 2 * kHourLength, 300}) {}

std::int64_t LogCalendar::distance(const Point& from, const Point& to) const {
  return (to.cycle - from.cycle) * period_.length + to.second - from.second;
}

std::optional<LogCalendar::Point> LogCalendar::follow(std::uint64_t offset,
                                                      const Stamp& stamp) const {
  const std::optional<std::int64_t> second = rules_.second_in_cycle(stamp);
  if (!second) return std::nullopt;
  Point point{offset, last_.cycle, *second};
  if (points_.empty()) return point;
  const std::int64_t step = distance(last_, point);
  if (step < -period_.disorder) ++point.cycle;
  if (step >= period_.length - period_.disorder) --point.cycle;
  return point;
}

void LogCalendar::add(std::uint64_t offset, const Stamp& stamp) {
  const std::optional<Point> point = follow(offset, stamp);
  if (!point) return;
  ++stamps_;
  new_cycles_ += point->cycle > last_.cycle ? 1 : 0;
  last_ = *point;
  if (points_.empty() || distance(latest_, last_) > 0) latest_ = last_;
  if (points_.empty() || std::abs(distance(points_.back(), last_)) > period_.resolution)
    points_.push_back(last_);
}

bool LogCalendar::is_next(const Stamp& stamp) const {
  const std::optional<Point> point = follow(0, stamp);
  return point && !points_.empty() && std::abs(distance(last_, *point)) <= period_.resolution;
}

std::int64_t LogCalendar::time_of(const Point& point, std::int64_t base) const {
  if (!rules_.has_dates) return (base + point.cycle) * kDayLength + point.second;
  const std::chrono::year year = year_numbered(base + point.cycle);
  const bool skips_day = !year.is_leap() && point.second / kDayLength > kLeapDay;
  const std::int64_t days = std::chrono::sys_days(year / 1 / 1).time_since_epoch().count();
  return (days - (skips_day ? 1 : 0)) * kDayLength + point.second;
}

bool LogCalendar::is_real(const Point& point, std::int64_t base) const {
  return point.second / kDayLength != kLeapDay || year_numbered(base + point.cycle).is_leap();
}

LogCalendar::Dating LogCalendar::date(ClockRules& rules, std::int64_t written, bool is_day) const {
  std::vector<Point> points = points_.empty() ? std::vector<Point>(1) : points_;
  Point latest = latest_;
  // Times that start over every few lines are just unordered, so all count as of one year or day.
  const bool is_shuffled = new_cycles_ > 1 && 4 * new_cycles_ > stamps_;
  if (is_shuffled) {
    for (Point& point : points) point.cycle = 0;
    latest = std::ranges::max(points, {}, &Point::second);
  }
  const std::int64_t now =
      rules_.has_dates ? 1970 + written / (365 * kDayLength) : written / kDayLength;
  std::int64_t base = now + 1 - latest.cycle;
  // The log's clock may be ahead of UTC.
  const auto is_too_late = [&](std::int64_t time) {
    if (is_day) return time >= written + kDayLength;
    if (rules_.has_dates) return time > written + kDayLength;
    return time > written + (is_same_moment(time, written) ? 13 * kHourLength : 0);
  };
  while (is_too_late(time_of(latest, base))) --base;
  // A log with a 29 February goes back to the last leap year.
  for (std::int64_t earlier = base; earlier > base - 4; --earlier) {
    if (!std::ranges::all_of(points, [&](const Point& point) { return is_real(point, earlier); }))
      continue;
    base = earlier;
    break;
  }

  // Lines without a point of their own lie within this margin of the last point.
  const std::int64_t margin = 4 * period_.resolution;
  const std::int64_t start = time_of(points[0], base);
  std::int64_t earliest = start - period_.disorder;
  rules.earliest = earliest;
  rules.rollovers.clear();
  for (const Point& point : points) {
    const std::int64_t time = time_of(point, base);
    if (time >= earliest + margin && time < earliest + period_.length - 2 * margin) continue;
    earliest = time - period_.disorder;
    rules.rollovers.push_back({point.offset, earliest});
  }
  const std::int64_t end = time_of(latest, base);
  const std::chrono::sys_days day(std::chrono::days(start / kDayLength));
  const bool ends_when_written =
      rules_.has_dates ? std::abs(end - written) <= 2 * kDayLength : is_same_moment(end, written);
  return {
      fmt::format("{} {} start on {:%F}", kUndatedTimes, rules_.has_dates ? "year" : "date", day),
      !is_shuffled && (ends_when_written || is_day)};
}

}  // namespace cleave
