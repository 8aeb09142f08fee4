#include "formats/log/stamp.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "core/arithmetic.h"
#include "core/contains.h"
#include "core/strings.h"
#include "types/time_zone.h"

namespace cleave {
namespace {

constexpr std::size_t kLongestStamp = 80;
constexpr int kManyZones = 9999;  // Stands for the offset of a name that several zones have.

// Minutes east of Greenwich.
constexpr std::pair<std::string_view, int> kZoneNames[] = {
    {"CEST", 120},  {"CET", 60},    {"EEST", 180},       {"EET", 120},        {"WEST", 60},
    {"WET", 0},     {"MSK", 180},   {"EST", -300},       {"EDT", -240},       {"CDT", -300},
    {"MST", -420},  {"MDT", -360},  {"PST", -480},       {"PDT", -420},       {"JST", 540},
    {"KST", 540},   {"HKT", 480},   {"SGT", 480},        {"AEST", 600},       {"AEDT", 660},
    {"NZST", 720},  {"NZDT", 780},  {"BRT", -180},       {"UTC", 0},          {"GMT", 0},
    {"AKST", -540}, {"AKDT", -480}, {"HST", -600},       {"AWST", 480},       {"ACST", 570},
    {"ACDT", 630},  {"SAST", 120},  {"CST", kManyZones}, {"IST", kManyZones}, {"BST", kManyZones}};

class StampParser {
 public:
  explicit StampParser(std::string_view text)
      : text_(text.substr(0, kLongestStamp)), cursor_(text_) {}

  std::optional<Stamp> parse() {
    const std::size_t digits = cursor_.digits_ahead();
    // 14 and 17 digits are yyyyMMddHHmmss, without and with milliseconds.
    if (digits >= 9 && digits != 14 && digits != 17) return take_epoch() ? finish() : std::nullopt;
    if (attempt([&] { return take_date() && take_separator() && take_clock(); }))
      return take_ending();
    if (digits == 0 || digits > 2) return std::nullopt;
    stamp_.date = Stamp::Date::kNone;
    return take_clock() ? take_ending() : std::nullopt;
  }

  std::optional<Stamp> parse(const TimeFormat& format) {
    for (std::size_t size = text_.size(); size > 0; --size) {
      const std::optional<TimeText> time = format.parse(text_.substr(0, size));
      if (!time) continue;
      cursor_.time = *time;
      cursor_.skip(size);
      stamp_.has_plain_clock = time->all_digits;
      if (time->parts[kMicros].size > 0) skip_finer_digits();
      if (!time->has_offset) take_zone();
      return finish();
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    const std::size_t at = cursor_.position() + ahead;
    return at < text_.size() ? text_[at] : '\0';
  }

  [[nodiscard]] bool at_word_end() const { return !is_alnum(peek()); }
  int& value(TimeField field) { return cursor_.time.parts[field].value; }

  /// Restores the position if `take` fails.
  bool attempt(const auto& take) {
    const TimeCursor cursor = cursor_;
    const Stamp::Date date = stamp_.date;
    if (take()) return true;
    cursor_ = cursor;
    stamp_.date = date;
    return false;
  }

  char take_one_of(std::string_view marks) {
    const char mark = peek();
    if (!is_among(mark, marks)) return 0;
    cursor_.skip(1);
    return mark;
  }

  bool take_mark(char mark) { return take_one_of({&mark, 1}) != 0; }
  bool take_pair(TimeField field) { return cursor_.take_number(field, 2, 2); }
  bool take_short(TimeField field) { return cursor_.take_number(field, 1, 2); }
  bool take_year() { return cursor_.digits_ahead() == 4 && cursor_.take_number(kYear, 4, 4); }

  bool take_epoch() {
    const std::size_t digits = cursor_.digits_ahead();
    if (digits > 19 || digits % 3 != 1 || (peek() != '1' && peek() != '2')) return false;
    std::int64_t seconds = 0;
    for (std::size_t at = 0; at < 10; ++at) seconds = seconds * 10 + (peek(at) - '0');
    cursor_.skip(10);
    if (digits > 10 || (is_digit(peek(1)) && take_mark('.'))) take_fraction();
    set_date(cursor_.time, seconds);
    value(kHour) = static_cast<int>(seconds / 3600 % 24);
    value(kMinute) = static_cast<int>(seconds / 60 % 60);
    value(kSecond) = static_cast<int>(seconds % 60);
    cursor_.time.has_offset = true;
    stamp_.date = Stamp::Date::kEpoch;
    stamp_.has_plain_clock = false;
    return at_word_end();
  }

  bool take_date() {
    if (cursor_.take_weekday_name()) {
      take_mark(',');
      if (!take_mark(' ')) return false;
    }
    if (cursor_.take_month_name()) return take_after_month_name();
    switch (cursor_.digits_ahead()) {
      case 1:
      case 2:
        return take_short_first();
      case 4:
        if (attempt([&] { return take_year_first(); })) return true;
        stamp_.date = Stamp::Date::kNoYear;  // glog's `0315 14:22:08`
        return take_pair(kMonth) && take_pair(kDay) && peek() == ' ' && peek(3) == ':' &&
               value(kMonth) <= 12 && value(kDay) <= 31;
      case 6:  // Older MySQL's `240315 14:22:08`
        return cursor_.take_short_year(1970) && take_pair(kMonth) && take_pair(kDay) &&
               value(kMonth) <= 12;
      case 8:
      case 14:
      case 17:
        return cursor_.take_number(kYear, 4, 4) && take_pair(kMonth) && take_pair(kDay) &&
               value(kYear) >= 1970 && value(kYear) < 2200;
      default:
        return false;
    }
  }

  bool take_year_first() {
    take_year();
    if (cursor_.take("年")) {
      return take_short(kMonth) && cursor_.take("月") && take_short(kDay) && cursor_.take("日");
    }
    const char mark = take_one_of("-/._ ");
    return mark != 0 && (cursor_.take_month_name() || (mark != ' ' && take_short(kMonth))) &&
           take_mark(mark) && take_short(kDay);
  }

  bool take_after_month_name() {
    const char mark = take_one_of(" -/");
    take_mark(' ');
    if (mark == 0 || !take_short(kDay)) return false;
    const auto year = [&] {
      take_mark(',');
      return take_mark(mark) && take_year();
    };
    if (!attempt(year)) stamp_.date = Stamp::Date::kNoYear;
    return true;
  }

  bool take_short_first() {
    take_short(kDay);
    const char mark = take_one_of("-/. ");
    if (mark == 0) return false;
    if (cursor_.take_month_name()) {
      const auto year = [&] {
        return take_mark(mark) && (take_year() || (mark != ' ' && cursor_.take_short_year(1970)));
      };
      if (!attempt(year)) stamp_.date = Stamp::Date::kNoYear;
      return true;
    }
    if (mark == ' ' || !take_short(kMonth)) return false;
    cursor_.time.is_dotted = mark == '.';
    if (!take_mark(mark)) {
      stamp_.date = Stamp::Date::kTwoPairs;
      cursor_.time.swap_day_and_month();
      return peek() == ' ' || peek() == 'T';
    }
    stamp_.date = Stamp::Date::kOpenOrder;
    if (take_year()) return true;
    stamp_.date = Stamp::Date::kThreePairs;
    cursor_.time.parts[kYear] = cursor_.time.parts[kDay];
    return take_pair(kDay);
  }

  /// What stands between the date and the time.
  bool take_separator() {
    if (is_digit(peek())) return true;
    for (const std::string_view separator : {" - ", ", ", "  ", "] [", "]["}) {
      if (cursor_.take(separator)) return true;
    }
    return take_one_of(" T-_:@\t|") != 0;
  }

  bool take_clock() {
    const std::size_t digits = cursor_.digits_ahead();
    if (digits == 6 || digits == 9) {
      take_pair(kHour);
      take_pair(kMinute);
      take_pair(kSecond);
      if (digits == 9 || (is_digit(peek(1)) && take_one_of(".,") != 0)) take_fraction();
      return stamp_.date == Stamp::Date::kWhole;
    }
    const bool has_year =
        stamp_.date == Stamp::Date::kWhole || stamp_.date == Stamp::Date::kOpenOrder;
    if (digits > 2 || !take_short(kHour)) return false;
    const char mark = take_one_of(has_year ? ":.-_" : ":");
    if (mark == 0 || !take_short(kMinute)) return false;
    if (!attempt([&] { return take_mark(mark) && take_short(kSecond); })) {
      return has_year && mark == ':' && peek() != ':' && cursor_.time.parts[kMinute].size == 2;
    }
    // After a colon only `:123` is a fraction. `:6` could be 6 or 600 milliseconds, or a field.
    const bool has_millis = is_digit(peek(2)) && is_digit(peek(3));
    if (is_digit(peek(1)) && take_one_of(has_millis ? ".,:" : ".,") != 0) take_fraction();
    return true;
  }

  void take_fraction() {
    cursor_.take_number(kMicros, 1, 6);
    for (std::size_t size = cursor_.time.parts[kMicros].size; size < 6; ++size)
      value(kMicros) *= 10;
    skip_finer_digits();
  }

  void skip_finer_digits() {
    stamp_.is_cut = cursor_.digits_ahead() > 0;
    cursor_.skip(cursor_.digits_ahead());
  }

  void take_am_or_pm() {
    attempt([&] {
      if (!take_mark(' ')) cursor_.take("\u202f");
      const bool is_afternoon = cursor_.take("PM");
      if ((!is_afternoon && !cursor_.take("AM")) || !at_word_end() || value(kHour) > 12)
        return false;
      value(kHour) = value(kHour) % 12 + (is_afternoon ? 12 : 0);
      stamp_.has_plain_clock = false;
      return true;
    });
  }

  void take_zone() {
    const bool has_offset = attempt([&] {
      const bool is_apart = take_mark(' ');
      // After a space, `-12` is more likely a field than an offset.
      const bool is_bare =
          is_apart && peek() == '-' && peek(3) != ':' && !is_digit(peek(3)) && peek(1) != '0';
      return !is_bare && peek() != 'z' && cursor_.take_offset() && at_word_end() &&
             value(kOffsetHours) <= 14 && value(kOffsetMinutes) % 15 == 0;
    });
    attempt(
        [&] { return take_mark(' ') && (take_region(has_offset) || take_zone_name(has_offset)); });
    // Java adds the region to an offset: +01:00[Europe/Paris].
    const std::string_view rest = text_.substr(cursor_.position());
    if (has_offset && rest.starts_with('[') && contains(rest, "]")) {
      const std::string_view region = rest.substr(1, rest.find(']') - 1);
      const auto is_plain = [](char c) { return is_letter(c) || c == '/' || c == '_'; };
      const bool is_region = contains(region, "/") || region == "UTC";
      if (is_region && std::ranges::all_of(region, is_plain)) cursor_.skip(region.size() + 2);
    }
  }

  bool take_zone_name(bool has_offset) {
    const std::string_view rest = text_.substr(cursor_.position());
    // A quick test that spares most words the search.
    if (peek(2) != 'T' && peek(3) != 'T' && peek(2) != 'C' && peek(2) != 'K') return false;
    for (const auto& [name, minutes] : kZoneNames) {
      if (!rest.starts_with(name)) continue;
      cursor_.skip(name.size());
      if (!at_word_end()) return false;
      stamp_.has_unknown_zone = !has_offset && minutes == kManyZones;
      if (!has_offset && minutes != kManyZones) set_offset(minutes);
      return true;
    }
    return false;
  }

  bool take_region(bool has_offset) {
    std::string_view name = text_.substr(cursor_.position());
    if (!starts_like_region(name)) return false;
    const auto is_in_name = [](char c) { return is_letter(c) || is_among(c, "/_-"); };
    name = {name.begin(), std::ranges::find_if_not(name, is_in_name)};
    const std::optional<std::int64_t> wall = cursor_.time.micros();
    if (!has_offset && (!wall || stamp_.date != Stamp::Date::kWhole)) return false;
    const TimeZone* zone = find_time_zone(name);
    if (zone == nullptr) return false;
    cursor_.skip(name.size());
    if (has_offset) return true;
    stamp_.has_plain_clock = false;  // The offset may change within the day.
    set_offset(static_cast<int>(floor_divide(*wall - zone->to_utc(*wall), 60 * kMicrosPerSecond)));
    return true;
  }

  void set_offset(int minutes) {
    cursor_.time.has_offset = true;
    cursor_.time.is_west = minutes < 0;
    value(kOffsetHours) = std::abs(minutes) / 60;
    value(kOffsetMinutes) = std::abs(minutes) % 60;
  }

  std::optional<Stamp> take_ending() {
    take_am_or_pm();
    take_zone();
    const auto late_year = [&] {
      return take_mark(' ') && take_year() && value(kYear) >= 1970 && value(kYear) < 2100 &&
             at_word_end();
    };
    // C's `ctime` puts the year last: `Fri Mar 15 14:22:08 2024`.
    if (stamp_.date == Stamp::Date::kNoYear && is_letter(text_[0]) && attempt(late_year)) {
      stamp_.date = Stamp::Date::kWhole;
    }
    return is_digit(peek()) ? std::nullopt : finish();
  }

  std::optional<Stamp> finish() {
    stamp_.time = cursor_.time;
    stamp_.size = cursor_.position();
    return stamp_;
  }

  std::string_view text_;
  TimeCursor cursor_;
  Stamp stamp_;
};

}  // namespace

void set_date(TimeText& time, std::int64_t seconds) {
  const std::chrono::year_month_day day(
      std::chrono::sys_days{std::chrono::days(floor_divide(seconds, kDaySeconds))});
  time.parts[kYear].value = static_cast<int>(day.year());
  time.parts[kMonth].value = static_cast<int>(static_cast<unsigned>(day.month()));
  time.parts[kDay].value = static_cast<int>(static_cast<unsigned>(day.day()));
}

bool starts_like_region(std::string_view text) {
  constexpr std::array kAreas{"Africa/", "America/", "Asia/",   "Atlantic/", "Australia/",
                              "Etc/",    "Europe/",  "Indian/", "Pacific/",  "US/"};
  return std::ranges::any_of(kAreas, [&](std::string_view area) { return text.starts_with(area); });
}

std::optional<Stamp> parse_stamp(std::string_view text) {
  if (text.size() < 8 || !is_alnum(text[0])) return std::nullopt;
  return StampParser(text).parse();
}

std::optional<Stamp> parse_stamp(std::string_view text, const TimeFormat& format) {
  return StampParser(text).parse(format);
}

}  // namespace cleave
