// Gives a year or a date to timestamps that lack one: `LogCalendar` and `date_text_log`.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "formats/log/clock.h"
#include "formats/log/line_parser.h"
#include "formats/log/text_log.h"

namespace cleave {
namespace {

constexpr std::size_t kDatingStride = 128 << 10;
constexpr std::size_t kDatingProbeBytes = 1 << 10;
constexpr std::int64_t kHourSeconds = 3600;
constexpr std::int64_t kLeapDay = 59;  // Of its year, from 0.
constexpr std::int64_t kFurthestZone = 14 * kHourSeconds;

/// Whether `shown` and `written` are the same moment in two time zones.
bool is_same_moment(std::int64_t shown, std::int64_t written) {
  constexpr std::int64_t kZoneStep = kHourSeconds / 2;
  constexpr std::int64_t kSlack = 90;
  const std::int64_t apart = std::abs(shown - written);
  return apart <= kFurthestZone + kSlack && (apart + kSlack) % kZoneStep <= 2 * kSlack;
}

/// The date in a name such as app.2024-03-15.log or syslog-20240315, as its first second.
std::optional<std::int64_t> time_in_name(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (at > 0 && is_digit(name[at - 1])) continue;
    for (const std::size_t size : {10, 8}) {
      const auto stamp = parse_stamp(name.substr(at, size) + " 00:00:00");
      if (!stamp || stamp->size != size + 9 || stamp->date != Stamp::Date::kWhole) continue;
      if (const auto micros = stamp->time.micros()) return *micros / kMicrosPerSecond;
    }
  }
  return std::nullopt;
}

/// When a local file was last changed, which its stamp holds as `seconds.fraction`. Otherwise now.
std::int64_t last_change(const Input& input) {
  const std::int64_t now = std::time(nullptr);
  const std::string stamp = input.stamp();
  std::int64_t seconds = 0;
  const char* rest = std::from_chars(stamp.data(), stamp.data() + stamp.size(), seconds).ptr;
  return *rest == '.' && seconds > 0 ? std::min(seconds, now) : now;
}

/// Goes through a whole log. Where little time passes in many lines, it skips most of them.
LogCalendar follow_times(Text& text, const Layout& layout, const LogGrammar& grammar,
                         std::uint64_t end) {
  LogCalendar calendar(grammar.clock);
  LogLineParser parser(grammar);
  bool is_dense = false;
  for (std::uint64_t at = layout.data_start;;) {
    text.release(at);
    const LogSample probe(text, at + kDatingStride, end, kDatingProbeBytes, layout.dialect, false);
    std::optional<Stamp> ahead;
    std::size_t line = 0;
    while (line < probe.lines.size() && !(ahead = parser.stamp_of(probe.lines[line]))) ++line;
    const bool was_dense = std::exchange(is_dense, ahead && calendar.is_next(*ahead));
    if (ahead && is_dense && was_dense) {
      at = probe.offsets[line];
      calendar.add(at, *ahead);
      continue;
    }
    const LogSample block(text, at, end, kDatingStride, layout.dialect);
    for (line = 0; line < block.lines.size(); ++line) {
      if (const auto stamp = parser.stamp_of(block.lines[line]))
        calendar.add(block.offsets[line], *stamp);
    }
    if (block.is_whole) return calendar;
    const bool advances = !block.offsets.empty() && block.offsets.back() > at;
    at = advances ? block.offsets.back() : at + kDatingStride;
  }
}

}  // namespace

LogCalendar::LogCalendar(ClockRules rules)
    : rules_(std::move(rules)),
      period_(rules_.has_dates ? Period{366 * kDaySeconds, 90 * kDaySeconds, kDaySeconds / 2}
                               : Period{kDaySeconds, 2 * kHourSeconds, 300}) {}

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
  if (!rules_.has_dates) return (base + point.cycle) * kDaySeconds + point.second;
  const std::chrono::year year(static_cast<int>(base + point.cycle));
  const bool skips_day = !year.is_leap() && point.second / kDaySeconds > kLeapDay;
  const std::int64_t days = std::chrono::sys_days(year / 1 / 1).time_since_epoch().count();
  return (days - (skips_day ? 1 : 0)) * kDaySeconds + point.second;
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
      rules_.has_dates ? 1970 + written / (365 * kDaySeconds) : written / kDaySeconds;
  std::int64_t base = now + 1 - latest.cycle;
  // The log's clock may be ahead of UTC.
  const auto is_too_late = [&](std::int64_t time) {
    if (is_day) return time >= written + kDaySeconds;
    if (rules_.has_dates) return time > written + kDaySeconds;
    return time > written + (is_same_moment(time, written) ? 13 * kHourSeconds : 0);
  };
  while (is_too_late(time_of(latest, base))) --base;
  // A log with a 29 February goes back to the last leap year.
  for (std::int64_t earlier = base; earlier > base - 4; --earlier) {
    const auto is_impossible = [&](const Point& point) {
      const std::chrono::year year(static_cast<int>(earlier + point.cycle));
      return point.second / kDaySeconds == kLeapDay && !year.is_leap();
    };
    if (std::ranges::any_of(points, is_impossible)) continue;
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
  const std::chrono::sys_days day(std::chrono::days(start / kDaySeconds));
  const bool ends_when_written =
      rules_.has_dates ? std::abs(end - written) <= 2 * kDaySeconds : is_same_moment(end, written);
  return {
      fmt::format("{} {} start on {:%F}", kUndatedTimes, rules_.has_dates ? "year" : "date", day),
      !is_shuffled && (ends_when_written || is_day)};
}

void date_text_log(Layout& layout, const Plan& plan, const Source& source, std::uint64_t end) {
  const Input& input = *source.input;
  auto& grammar = std::any_cast<LogGrammar&>(layout.state);
  if (!grammar.clock.earliest) return;
  // A few rows are wanted at once, and a pipe may never end.
  if (plan.job.options.limit && !input.stored_size())
    end = std::min<std::uint64_t>(end, layout.data_start + kDatingStride / 2);
  const LogCalendar calendar = follow_times(*plan.open(source), layout, grammar, end);
  const std::optional<std::int64_t> named = time_in_name(input.name());
  const LogCalendar::Dating dating =
      calendar.date(grammar.clock, named.value_or(last_change(input)), named.has_value());
  const auto is_outdated = [](const std::string& said) { return said.starts_with(kUndatedTimes); };
  std::ranges::replace_if(layout.assumptions, is_outdated, dating.assumption);
  if (!dating.is_sure) {
    layout.notes.push_back(fmt::format(
        "the {0} is a guess: the log names none, and its times do not lead up to its last change. "
        "If it is wrong, put the day on which the log ends in the file's name (app-2024-03-15.log)",
        grammar.clock.has_dates ? "year" : "date"));
  }
}

}  // namespace cleave
