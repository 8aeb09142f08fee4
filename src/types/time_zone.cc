#include "types/time_zone.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <utility>

#include "core/cached.h"
#include "core/error.h"
#include "core/strings.h"
#include "types/time_text.h"

namespace cleave {
namespace {

// The calendar, and so any zone's last rule, repeats every 400 years.
constexpr std::int64_t kCalendarCycle = 146'097 * kMicrosPerDay;
constexpr std::chrono::sys_days kEndOfPeriods = std::chrono::year(2500) / 1 / 1;

std::int64_t to_micros(std::chrono::seconds seconds) { return seconds.count() * kMicrosPerSecond; }

// Java's `ZoneId.SHORT_IDS`, which Spark looks in first.
constexpr std::pair<std::string_view, std::string_view> kShortIds[] = {
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"EST", "-05:00"},
    {"HST", "-10:00"},
    {"IET", "America/Indiana/Indianapolis"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"MIT", "Pacific/Apia"},
    {"MST", "-07:00"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"}};

// The seconds east of Greenwich, if `name` is an offset.
std::optional<std::int64_t> fixed_offset(const std::string& name) {
  if (name == "UT" || name == "UTC" || name == "GMT") return 0;
  static const RE2 with_colons(R"((?:UTC|GMT|UT)?([+-])(\d\d?)(?::([0-5]?\d)(?::([0-5]\d))?)?)");
  static const RE2 compact(R"((?:UTC|GMT|UT)?([+-])(\d\d)([0-5]\d)([0-5]\d)?)");
  constexpr int kLargestOffset = 18 * 3600;
  char sign = 0;
  int hours = 0;
  std::optional<int> minutes;
  std::optional<int> seconds;
  if (RE2::FullMatch(name, with_colons, &sign, &hours, &minutes, &seconds) ||
      RE2::FullMatch(name, compact, &sign, &hours, &minutes, &seconds)) {
    const int size = (hours * 60 + minutes.value_or(0)) * 60 + seconds.value_or(0);
    if (size <= kLargestOffset) return sign == '-' ? -size : size;
  }
  // Any offset that cleave reads after a time in an input, such as Z, can name a zone too.
  const auto time = parse_time("1970-01-01 00:00" + name);
  const auto midnight = time && time->has_offset ? time->micros() : std::nullopt;
  return midnight ? std::optional(-*midnight / kMicrosPerSecond) : std::nullopt;
}

std::string without_short_id(const std::string& name) {
  const auto* found = std::ranges::find(kShortIds, name, [](const auto& id) { return id.first; });
  return found == std::end(kShortIds) ? name : std::string(found->second);
}

const std::chrono::time_zone* locate_region(const std::string& name) {
  try {
    return std::chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    throw Error(ErrorKind::kUsage,
                fmt::format("--timezone takes a zone such as Asia/Shanghai or +08:00, not '{}'",
                            visible(name)));
  }
}

}  // namespace

std::string canonical_zone(const std::string& name) {
  std::string id = without_short_id(name);
  const std::optional<std::int64_t> offset = fixed_offset(id);
  if (!offset) {
    locate_region(id);
    return id;
  }
  if (*offset == 0) return "UTC";
  const std::int64_t size = std::abs(*offset);
  id = fmt::format("{}{:02}:{:02}", *offset < 0 ? '-' : '+', size / 3600, size / 60 % 60);
  return size % 60 == 0 ? id : fmt::format("{}:{:02}", id, size % 60);
}

TimeZone::TimeZone(const std::string& name) {
  using Limits = std::numeric_limits<std::int64_t>;
  const std::string id = without_short_id(name);
  if (const std::optional<std::int64_t> offset = fixed_offset(id)) {
    periods_.push_back({Limits::min(), Limits::max(), *offset * kMicrosPerSecond});
    return;
  }
  const std::chrono::time_zone* zone = locate_region(id);
  std::chrono::sys_seconds begin = std::chrono::sys_days(std::chrono::year(0) / 1 / 1);
  while (begin < kEndOfPeriods) {
    const std::chrono::sys_info info = zone->get_info(begin);
    const auto end =
        std::min<std::chrono::sys_seconds>(info.end, kEndOfPeriods + std::chrono::days(2));
    periods_.push_back({to_micros(begin.time_since_epoch() + info.offset),
                        to_micros(end.time_since_epoch() + info.offset), to_micros(info.offset)});
    begin = end;
  }
}

std::int64_t TimeZone::within_periods(std::int64_t time) const {
  while (time >= periods_.back().end - kMicrosPerDay) time -= kCalendarCycle;
  return time;
}

std::optional<std::int64_t> TimeZone::input_to_utc(std::int64_t local) const {
  const std::int64_t time = within_periods(local);
  const auto period = std::ranges::upper_bound(periods_, time, {}, &Period::end);
  return time < period->begin ? std::nullopt : std::optional(local - period->offset);
}

std::int64_t TimeZone::to_utc(std::int64_t local) const {
  const std::optional<std::int64_t> utc = input_to_utc(local);
  return utc ? *utc : local - offset_at(local - kMicrosPerDay);  // The offset before the gap.
}

std::int64_t TimeZone::offset_at(std::int64_t utc) const {
  if (periods_.size() == 1) return periods_[0].offset;
  const auto utc_end = [](const Period& period) { return period.end - period.offset; };
  return std::ranges::upper_bound(periods_, within_periods(utc), {}, utc_end)->offset;
}

const TimeZone* find_time_zone(std::string_view name) {
  struct Lookup {
    explicit Lookup(const std::string& key) {
      try {
        zone.emplace(key);
      } catch (const Error&) {
        zone.reset();
      }
    }

    std::optional<TimeZone> zone;
  };
  const auto& zone = cached<Lookup>(name).zone;
  return zone ? &*zone : nullptr;
}

}  // namespace cleave
