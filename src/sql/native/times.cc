// Spark's functions of dates and timestamps.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/strings.h"
#include "sql/native/calendar.h"
#include "sql/native/date_pattern.h"
#include "sql/native/function.h"

namespace cleave::sql::native {
namespace {

using std::chrono::year_month_day;

template <typename Time>
std::int64_t micros_of(Time time) {
  const auto micros = static_cast<std::int64_t>(time);
  checked_days(day_of(micros));
  return micros;
}

std::int64_t local_micros(const TimeZone& zone, Timestamp time) {
  return micros_of(time) + zone.offset_at(micros_of(time));
}

// Converts `local` to UTC. If the clocks passed it twice, keeps the offset that `earlier` has.
Timestamp to_utc_keeping_offset(const TimeZone& zone, Timestamp earlier, std::int64_t local) {
  const std::int64_t offset = zone.offset_at(micros_of(earlier));
  return Timestamp{zone.offset_at(local - offset) == offset ? local - offset : zone.to_utc(local)};
}

const TimeZone& zone_named(Text name) {
  const TimeZone* zone = find_time_zone(name);
  if (!zone)
    fail(fmt::format("'{}' is no time zone such as Asia/Shanghai or +08:00", visible(name)));
  return *zone;
}

// Takes yyyy[-M[-d]]. Text may follow only the day.
bool take_iso_date(TimeCursor& cursor) {
  cursor.time.parts[kMonth].value = cursor.time.parts[kDay].value = 1;
  cursor.take("+");
  if (!cursor.take_number(kYear, 4, 4)) return false;
  for (const TimeField field : {kMonth, kDay}) {
    if (cursor.at_end()) return true;
    if (!cursor.take("-") || !cursor.take_number(field, 1, 2)) return false;
  }
  return true;
}

// A date ignores what follows a space or a T.
std::optional<Day> parse_iso_date(Text text) {
  TimeCursor cursor(text);
  if (!take_iso_date(cursor)) return std::nullopt;
  const bool ends = cursor.at_end() || Text(" T").find(text[cursor.position()]) != Text::npos;
  const auto micros = ends ? cursor.time.micros() : std::nullopt;
  return micros ? std::optional(day_of(*micros)) : std::nullopt;
}

// Takes H[:m[:s[.S]]], and drops digits finer than a microsecond. Text may follow only the seconds.
bool take_iso_time(TimeCursor& cursor) {
  if (!cursor.take_number(kHour, 1, 2)) return false;
  for (const TimeField field : {kMinute, kSecond}) {
    if (cursor.at_end()) return true;
    if (!cursor.take(":") || !cursor.take_number(field, 1, 2)) return false;
  }
  if (cursor.take(".") && cursor.take_number(kMicros, 1, 6)) {
    auto& micros = cursor.time.parts[kMicros];
    for (int size = micros.size; size < 6; ++size) micros.value *= 10;
    cursor.skip(cursor.digits_ahead());
  }
  return true;
}

// A time of day without a date is today's.
std::optional<Timestamp> parse_iso_timestamp(const TimeZone& usual_zone, Text text) {
  TimeCursor cursor(text);
  const std::size_t digits = cursor.digits_ahead();
  const bool is_today = text.starts_with('T') || (digits <= 2 && text.substr(digits, 1) == ":");
  if (is_today) {
    cursor.time.parts[kYear].value = 1970;
    cursor.time.parts[kMonth].value = cursor.time.parts[kDay].value = 1;
  } else if (!take_iso_date(cursor)) {
    return std::nullopt;
  }
  if (!cursor.at_end()) {
    const char mark = text[cursor.position()];
    if (mark == 'T' || mark == ' ') cursor.skip(1);
    if ((mark != 'T' && mark != ' ' && !is_today) || !take_iso_time(cursor)) return std::nullopt;
  }
  auto local = cursor.time.micros();
  if (!local) return std::nullopt;
  const TimeZone* zone =
      cursor.at_end() ? &usual_zone : find_time_zone(java_trim(text.substr(cursor.position())));
  if (zone == nullptr) return std::nullopt;
  if (is_today) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const Timestamp instant{std::chrono::floor<std::chrono::microseconds>(now).count()};
    *local += midnight_of(day_of(local_micros(*zone, instant)));
  }
  return Timestamp{zone->to_utc(*local)};
}

// The functions below take text, a date or either timestamp, since a query's types are not known
// when it is translated.

template <typename From>
std::optional<Timestamp> as_timestamp(const TimeZone& zone, From value, bool is_try) {
  if constexpr (std::is_same_v<From, Text>) {
    return cast_result(parse_iso_timestamp(zone, java_trim(value)), value, is_try, "timestamp");
  } else if constexpr (std::is_same_v<From, Day>) {
    return Timestamp{zone.to_utc(midnight_of(value))};
  } else if constexpr (std::is_same_v<From, WallClock>) {
    return Timestamp{zone.to_utc(micros_of(value))};
  } else if constexpr (std::is_same_v<From, Instant>) {
    return static_cast<Timestamp>(value);
  } else {  // Seconds since 1970.
    if (std::abs(static_cast<double>(value)) < 9e12) {
      return Timestamp{static_cast<std::int64_t>(value * kMicrosPerSecond)};
    }
    return cast_result(std::optional<Timestamp>(), fmt::to_string(value), is_try, "timestamp");
  }
}

template <typename From>
std::optional<Day> as_date(const TimeZone& zone, From value, bool is_try) {
  if constexpr (std::is_same_v<From, Text>) {
    return cast_result(parse_iso_date(java_trim(value)), value, is_try, "date");
  } else if constexpr (std::is_same_v<From, Day>) {
    return value;
  } else if constexpr (std::is_same_v<From, WallClock>) {
    return day_of(static_cast<std::int64_t>(value));
  } else if constexpr (std::is_same_v<From, Instant>) {
    return day_of(local_micros(zone, static_cast<Timestamp>(value)));
  } else {
    return as_date<Text>(zone, fmt::to_string(value), is_try);
  }
}

// A column's `format` reads more than Spark's parser does, such as +08:00 for Z. `to_date` and
// `to_timestamp` must not silently give null for such text: in a query they read it, and in a
// contract they fail, as Spark does.
template <bool IsQuery>
class LenientFormat {
 public:
  explicit LenientFormat(const std::string& pattern) {
    try {
      spark_parser_.emplace(pattern);
    } catch (const Error&) {
      spark_parser_.reset();
    }
    try {
      column_format_.emplace(pattern);
    } catch (const Error&) {
      if (!spark_parser_) throw;
    }
  }

  [[nodiscard]] std::optional<ParsedTime> parse(Text text) const {
    if (const auto time = spark_parser_ ? spark_parser_->parse(text) : std::nullopt) return time;
    const auto time = column_format_ ? column_format_->parse(text) : std::nullopt;
    const auto micros = time ? time->micros() : std::nullopt;
    if (!micros) return std::nullopt;
    if (!IsQuery) {
      fail(fmt::format(
          "Spark does not read '{}' by the format {}. Write an S for each digit, XXX for "
          "+08:00 and MMMM for a month's full name, or use try_to_timestamp or try_to_date for "
          "null",
          visible(text), visible(column_format_->pattern())));
    }
    return ParsedTime{*micros, time->has_offset ? std::optional(0L) : std::nullopt};
  }

 private:
  std::optional<DateParser> spark_parser_;
  std::optional<TimeFormat> column_format_;
};

// A date or a timestamp needs no pattern, and a number is read as its digits.
template <typename From, typename Format = DateParser>
std::optional<Timestamp> by_pattern(const TimeZone& zone, From value, Text pattern, bool is_try) {
  if constexpr (std::is_same_v<From, Text>) {
    if (const auto time = cached<Format>(pattern).parse(value)) {
      return Timestamp{time->offset ? time->local - *time->offset : zone.to_utc(time->local)};
    }
    if (!is_try) fail_cast(value, "time in the format " + visible(pattern));
    return std::nullopt;
  } else if constexpr (std::is_arithmetic_v<From>) {
    return by_pattern<Text, Format>(zone, fmt::to_string(value), pattern, is_try);
  } else {
    return as_timestamp(zone, value, is_try);
  }
}

std::string formatted(const TimeZone& zone, Timestamp time, Text pattern) {
  const std::int64_t local = local_micros(zone, time);
  return cached<DatePrinter>(pattern).print(local, local - micros_of(time));
}

WallClock wall_clock(const TimeZone& zone, Timestamp time) {
  return WallClock{local_micros(zone, time)};
}

Instant as_instant(Timestamp time) { return static_cast<Instant>(time); }

Timestamp from_units(std::int64_t count, std::int64_t unit) {
  std::int64_t micros = 0;
  if (__builtin_mul_overflow(count, unit, &micros)) fail("the number is too large for a timestamp");
  return Timestamp{micros};
}

std::int64_t to_units(Timestamp time, std::int64_t unit) {
  return floor_divide(static_cast<std::int64_t>(time), unit);
}

// Unlike the casts, this rounds towards 1970.
std::int64_t unix_timestamp(Timestamp time) {
  return static_cast<std::int64_t>(time) / kMicrosPerSecond;
}

Timestamp from_utc(Timestamp time, Text zone) {
  return Timestamp{local_micros(zone_named(zone), time)};
}

Timestamp to_utc_from(Timestamp time, Text zone) {
  return Timestamp{zone_named(zone).to_utc(micros_of(time))};
}

// The 31st becomes the last day of a shorter month.
Day add_months(Day day, std::int32_t months) {
  constexpr std::int32_t kMostMonths = 12 * 5000;
  if (months < -kMostMonths || months > kMostMonths) fail("that is more than 5,000 years");
  const year_month_day date = year_month_day(checked_days(day)) + std::chrono::months(months);
  return day_of(date.ok() ? date : year_month_day(date.year() / date.month() / std::chrono::last));
}

// Months and whole days keep the time on the wall clock. The rest is time that passes.
Timestamp add_interval(const TimeZone& zone, Timestamp time, std::int32_t months,
                       std::int64_t micros) {
  const std::int64_t local = local_micros(zone, time);
  const Day day = day_of(local);
  const std::int64_t rest = micros % kMicrosPerDay;
  const std::int64_t moved =
      midnight_of(add_months(day, months)) - midnight_of(day) + micros - rest;
  return Timestamp{micros_of(to_utc_keeping_offset(zone, time, local + moved)) + rest};
}

const TimeUnit& unit_named(Text name) {
  if (const TimeUnit* unit = find_time_unit(name)) return *unit;
  fail(fmt::format("'{}' is none of YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE and SECOND",
                   visible(name)));
}

Timestamp add_units(const TimeZone& zone, Text name, std::int64_t count, Timestamp time) {
  const TimeUnit& unit = unit_named(name);
  std::int32_t months = 0;
  if (__builtin_mul_overflow(count, unit.months, &months)) fail("that is more than 5,000 years");
  return add_interval(zone, time, months, micros_of(from_units(count, unit.micros)));
}

// Counts the whole units that pass on the wall clock.
std::int64_t units_between(const TimeZone& zone, Text name, Timestamp start, Timestamp end) {
  const TimeUnit& unit = unit_named(name);
  const std::int64_t from = local_micros(zone, start);
  const std::int64_t to = local_micros(zone, end);
  if (unit.months == 0) return (to - from) / unit.micros;
  // Counting 32 days to each month makes the division round down until the same day of the month is
  // reached.
  const auto place = [](std::int64_t micros) {
    const year_month_day date(checked_days(day_of(micros)));
    return (static_cast<int>(date.year()) * 12L + static_cast<unsigned>(date.month())) * 32 +
           static_cast<unsigned>(date.day());
  };
  const std::int64_t whole_days = (to - from) / kMicrosPerDay;
  return (place(from + whole_days * kMicrosPerDay) - place(from)) / 32 / unit.months;
}

// `name` is a weekday in English, or its first two or three letters.
Day next_weekday(Day day, Text name) {
  const auto* found = std::ranges::find_if(kWeekdayNames, [&](Text full) {
    return equals_ignoring_case(
        name, name.size() == 2 || name.size() == 3 ? full.substr(0, name.size()) : full);
  });
  if (found == kWeekdayNames.end()) fail_cast(name, "weekday such as Monday");
  const std::chrono::weekday wanted(found - kWeekdayNames.begin() + 1);
  const std::chrono::sys_days tomorrow = checked_days(day) + std::chrono::days(1);
  return day_of(tomorrow + (wanted - std::chrono::weekday(tomorrow)));
}

double months_between(const TimeZone& zone, Timestamp later, Timestamp earlier) {
  struct Place {
    std::int64_t month;
    std::int64_t day;
    bool is_last_day;
    std::int64_t second;
  };
  const auto place = [&](Timestamp time) {
    const Day day = day_of(local_micros(zone, time));
    const year_month_day date(checked_days(day));
    return Place{static_cast<int>(date.year()) * 12L + static_cast<unsigned>(date.month()),
                 static_cast<unsigned>(date.day()),
                 date.day() == (date.year() / date.month() / std::chrono::last).day(),
                 (micros_of(time) - zone.to_utc(midnight_of(day))) / kMicrosPerSecond};
  };
  const Place a = place(later);
  const Place b = place(earlier);
  const auto months = static_cast<double>(a.month - b.month);
  if (a.day == b.day || (a.is_last_day && b.is_last_day)) return months;
  const auto seconds = static_cast<double>((a.day - b.day) * 86'400 + a.second - b.second);
  return std::floor((months + seconds / (31 * 86'400.0)) * 1e8 + 0.5) / 1e8;
}

std::optional<Day> start_of_period(Day day, Text unit) {
  const auto is = [&](auto... names) { return (equals_ignoring_case(unit, names) || ...); };
  const std::chrono::sys_days days = checked_days(day);
  const year_month_day date(days);
  const int month = static_cast<int>(static_cast<unsigned>(date.month()));
  if (is("month", "mon", "mm")) return day_of(date.year() / month / 1);
  if (is("year", "yyyy", "yy")) return day_of(date.year() / 1 / 1);
  if (is("quarter")) return day_of(date.year() / (month - (month - 1) % 3) / 1);
  if (is("week")) return day_of(days - (std::chrono::weekday(days) - std::chrono::Monday));
  return std::nullopt;
}

Day truncated_date(Day day, Text unit) {
  if (const auto start = start_of_period(day, unit)) return *start;
  fail(fmt::format("'{}' is none of year, quarter, month and week", visible(unit)));
}

Timestamp truncated_time(const TimeZone& zone, Text unit, Timestamp time) {
  const std::int64_t local = local_micros(zone, time);
  const TimeUnit* found = find_time_unit(equals_ignoring_case(unit, "dd") ? "day" : unit);
  if (found != nullptr && found->months == 0 && found->micros <= kMicrosPerDay) {
    return to_utc_keeping_offset(zone, time, floor_divide(local, found->micros) * found->micros);
  }
  if (const auto start = start_of_period(day_of(local), unit)) {
    return Timestamp{zone.to_utc(midnight_of(*start))};
  }
  fail(fmt::format("'{}' is none of year, quarter, month, week, day, hour, minute and second",
                   visible(unit)));
}

// Puts the conversions from each type of `From` before the `others`.
template <typename... From>
std::vector<Function> with_conversions(std::vector<Function> others) {
  others.insert(
      others.begin(),
      {function<as_timestamp<From>>("spark_timestamp")..., function<as_date<From>>("spark_date")...,
       function<by_pattern<From>>("spark_parse_time")...,
       function<by_pattern<From, LenientFormat<true>>>("spark_read_time")...,
       function<by_pattern<From, LenientFormat<false>>>("spark_to_time")...});
  return others;
}

}  // namespace

std::span<const Function> time_functions() {
  static const std::vector<Function> all = with_conversions<Text, Day, WallClock, Instant>({
      function<as_timestamp<std::int64_t>>("spark_timestamp"),
      function<as_timestamp<double>>("spark_timestamp"),
      function<as_date<std::int64_t>>("spark_date"),
      function<as_date<double>>("spark_date"),
      function<by_pattern<std::int64_t>>("spark_parse_time"),
      function<by_pattern<std::int64_t, LenientFormat<true>>>("spark_read_time"),
      function<by_pattern<double, LenientFormat<true>>>("spark_read_time"),
      function<formatted>("spark_date_format"),
      function<wall_clock>("spark_wall_clock"),
      function<as_instant>("spark_instant"),
      function<from_units>("spark_from_units"),
      function<to_units>("spark_to_units"),
      function<unix_timestamp>("spark_unix_timestamp"),
      function<from_utc>("spark_from_utc"),
      function<to_utc_from>("spark_to_utc"),
      function<add_months>("spark_add_months"),
      function<add_interval>("spark_add_interval"),
      function<add_units>("spark_timestamp_add"),
      function<units_between>("spark_timestamp_diff"),
      function<next_weekday>("spark_next_day"),
      function<months_between>("spark_months_between"),
      function<truncated_date>("spark_trunc"),
      function<truncated_time>("spark_date_trunc"),
  });
  return all;
}

}  // namespace cleave::sql::native
