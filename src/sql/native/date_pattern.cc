#include "sql/native/date_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/strings.h"
#include "sql/native/calendar.h"

namespace cleave::sql::native {
namespace {

namespace chrono = std::chrono;

constexpr std::size_t kLongestNumber = 18;
constexpr std::int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;

// Each letter that cleave knows, and how often it may be repeated.
constexpr std::pair<char, std::size_t> kPatternLetters[] = {
    {'y', 4}, {'M', 4}, {'L', 4}, {'d', 2}, {'D', 3}, {'E', 4}, {'Q', 2}, {'a', 1}, {'H', 2},
    {'h', 2}, {'K', 2}, {'k', 2}, {'m', 2}, {'s', 2}, {'S', 9}, {'X', 3}, {'x', 3}, {'Z', 3}};

std::vector<PatternPart> checked_parts(const std::string& pattern) {
  if (pattern.find('%') != std::string::npos) {
    refuse_time_pattern(pattern, "write Spark's letters, as in yyyy-MM-dd HH:mm:ss");
  }
  std::vector<PatternPart> parts = split_time_pattern(pattern);
  for (const PatternPart& part : parts) {
    if (!is_letter(part.symbol)) continue;
    const auto* known =
        std::ranges::find(kPatternLetters, part.symbol, &std::pair<char, std::size_t>::first);
    if (known != std::end(kPatternLetters) && part.count <= known->second) continue;
    refuse_time_pattern(
        pattern, fmt::format("{} is none of yyyy MM MMM dd DDD EEE Q HH hh a mm ss SSS XXX Z and "
                             "their shorter forms; quote plain letters, as in 'T'",
                             std::string(part.count, part.symbol)));
  }
  return parts;
}

Text name_in(const PatternPart& part, Text name) {
  return part.count == 4 ? name : name.substr(0, 3);
}

bool is_offset(const PatternPart& part) { return part.is_one_of("XxZ"); }

Text offset_separator(const PatternPart& part) {
  return part.symbol != 'Z' && part.count == 3 ? ":" : "";
}

bool may_lack_minutes(const PatternPart& part) { return part.symbol != 'Z' && part.count == 1; }

void append_number(std::string& out, std::int64_t value, std::size_t width) {
  const fmt::format_int digits(std::abs(value));
  if (value < 0) out += '-';
  out.append(width - std::min(width, digits.size()), '0').append(digits.data(), digits.size());
}

void append_offset(std::string& out, const PatternPart& part, std::int64_t offset) {
  const std::int64_t minutes = std::abs(offset) / kMicrosPerMinute;
  if (minutes == 0 && part.symbol == 'X') {
    out += 'Z';
    return;
  }
  append_number(out += offset < 0 && minutes > 0 ? '-' : '+', minutes / 60, 2);
  if (minutes % 60 == 0 && may_lack_minutes(part)) return;
  append_number(out += offset_separator(part), minutes % 60, 2);
}

}  // namespace

struct DateParser::Progress {
  enum Field : std::uint8_t {
    kYears,
    kMonths,
    kDays,
    kDayOfYear,
    kHours,
    kHourOfHalf,
    kHalf,
    kMinutes,
    kSeconds,
    kFraction,
    kOffset,
    kFieldCount,
  };

  bool take_word(Text word) {
    if (!equals_ignoring_case(rest.substr(0, word.size()), word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  // Gives -1 if there are too few digits.
  std::int64_t take_digits(std::size_t least, std::size_t most, std::size_t reserved = 0) {
    const auto ahead =
        static_cast<std::size_t>(std::ranges::find_if_not(rest, is_digit) - rest.begin());
    const std::size_t size = std::clamp(ahead - std::min(ahead, reserved), least, most);
    if (size > ahead) return -1;
    std::int64_t value = 0;
    for (const char digit : rest.substr(0, size)) value = value * 10 + (digit - '0');
    rest.remove_prefix(size);
    return value;
  }

  bool take_offset(const PatternPart& part) {
    const Text zero = part.symbol == 'X' ? "Z" : may_lack_minutes(part) ? "+00" : "";
    if (!zero.empty() && take_word(zero)) return set(kOffset, 0, 0, 0);
    const int sign = take_word("-") ? -1 : take_word("+") ? 1 : 0;
    const std::int64_t hours = take_digits(2, 2);
    std::int64_t minutes = take_word(offset_separator(part)) ? take_digits(2, 2) : -1;
    if (minutes < 0 && may_lack_minutes(part)) minutes = 0;
    return sign != 0 && hours >= 0 && minutes >= 0 && minutes < 60 &&
           set(kOffset, sign * (hours * 60 + minutes), -18L * 60, 18L * 60);
  }

  // A field that occurs twice must have the same value both times.
  bool set(Field field, std::int64_t value, std::int64_t least, std::int64_t most) {
    if (value < least || value > most || fields[field].value_or(value) != value) return false;
    fields[field] = static_cast<int>(value);
    return true;
  }

  [[nodiscard]] std::optional<ParsedTime> finish() const {
    const auto field = [&](Field which, int usual = 0) { return fields[which].value_or(usual); };
    const auto date = chrono::year(field(kYears, 1970)) / field(kMonths, 1) / field(kDays, 1);
    const auto day = chrono::sys_days(date) + chrono::days(field(kDayOfYear, 1) - 1);
    const int hour = field(kHours, field(kHourOfHalf) + 12 * field(kHalf));
    if (!rest.empty() || !date.ok() || chrono::year_month_day(day).year() != date.year() ||
        field(kHalf, hour / 12) != hour / 12 || field(kHourOfHalf, hour % 12) != hour % 12) {
      return std::nullopt;
    }
    ParsedTime time{midnight_of(day_of(day)) + (hour * 60 + field(kMinutes)) * kMicrosPerMinute +
                    field(kSeconds) * kMicrosPerSecond + field(kFraction) / 1000};
    if (fields[kOffset]) time.offset = field(kOffset) * kMicrosPerMinute;
    return time;
  }

  Text rest;
  std::array<std::optional<int>, kFieldCount> fields{};
};

DateParser::DateParser(const std::string& pattern) {
  const auto refuse = [&](Text why) { refuse_time_pattern(pattern, why); };
  for (const PatternPart& part : checked_parts(pattern)) {
    Step& step = steps_.emplace_back(Step{part});
    if (!is_letter(part.symbol) || part.symbol == 'a' || is_offset(part) || part.is_month_name()) {
      continue;
    }
    const bool is_fixed = part.count == (part.symbol == 'D' ? 3 : 2);
    step.least = part.symbol == 'S' ? 1 : part.count;
    step.most = is_fixed || part.symbol == 'S' ? part.count : kLongestNumber;
  }
  const auto has = [&](Text letters) {
    return std::ranges::any_of(steps_, [&](const Step& step) { return step.is_one_of(letters); });
  };
  if (has("EQ")) refuse("Spark reads no weekday or quarter; cut it off with substr");
  if (has("m") && has("d") && !has("HhKk"))
    refuse("it has minutes (mm) but no hour; months are MM");
  if (has("D") && has("MLd")) refuse("DD is the day of the year; the day of the month is dd");
  if (has("hK") && !has("a")) {
    refuse("hh without `a` would read 12:00 as midnight and 13:00 not at all; write HH");
  }

  // Of adjacent numbers, one may vary in length. It must leave enough digits for the others.
  Step* varying = nullptr;
  for (Step& step : steps_) {
    if (step.most == 0) {
      varying = nullptr;
    } else if (step.least == step.most) {
      if (varying != nullptr && varying->symbol != 'S') varying->reserved += step.most;
    } else if (varying == nullptr) {
      varying = &step;
    } else {
      refuse(
          "Spark cannot tell where its numbers end; write MM and dd, and put a dot before SSS "
          "with concat and substr");
    }
  }
}

bool DateParser::take(const Step& step, Progress& progress) {
  using enum Progress::Field;
  if (step.symbol == 0) return progress.take_word({&step.plain, 1});
  if (is_offset(step)) return progress.take_offset(step);
  if (step.symbol == 'a') {
    const bool is_morning = progress.take_word("AM");
    return (is_morning || progress.take_word("PM")) &&
           progress.set(kHalf, is_morning ? 0 : 1, 0, 1);
  }
  if (step.is_month_name()) {
    const auto* name = std::ranges::find_if(
        kMonthNames, [&](Text month) { return progress.take_word(name_in(step, month)); });
    return progress.set(kMonths, name - kMonthNames.begin() + 1, 1, 12);
  }
  const std::size_t before = progress.rest.size();
  std::int64_t value = progress.take_digits(step.least, step.most, step.reserved);
  const std::size_t digits = before - progress.rest.size();
  if (value < 0) return false;
  switch (step.symbol) {
    case 'y':
      return (step.count < 4 || digits == 4) &&
             progress.set(kYears, step.count == 2 ? 2000 + value : value, 1, 9999);
    case 'd':
      return progress.set(kDays, value, 1, 31);
    case 'D':
      return progress.set(kDayOfYear, value, 1, 366);
    case 'H':
      return progress.set(kHours, value, 0, 23);
    case 'k':
      return value > 0 && progress.set(kHours, value == 24 ? 0 : value, 0, 23);
    case 'K':
      return progress.set(kHourOfHalf, value, 0, 11);
    case 'h':
      return value > 0 && progress.set(kHourOfHalf, value == 12 ? 0 : value, 0, 11);
    case 'm':
      return progress.set(kMinutes, value, 0, 59);
    case 's':
      return progress.set(kSeconds, value, 0, 59);
    case 'S':
      for (std::size_t place = digits; place < 9; ++place) value *= 10;
      return progress.set(kFraction, value, 0, value);
    default:
      return progress.set(kMonths, value, 1, 12);
  }
}

std::optional<ParsedTime> DateParser::parse(Text text) const {
  Progress progress{text};
  return match_time_pattern(steps_, progress, take) ? progress.finish() : std::nullopt;
}

DatePrinter::DatePrinter(const std::string& pattern) : parts_(checked_parts(pattern)) {}

std::string DatePrinter::print(std::int64_t local, std::int64_t offset) const {
  const chrono::sys_days day = checked_days(day_of(local));
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss time(chrono::microseconds(local - midnight_of(day_of(local))));
  const int year = static_cast<int>(date.year());
  const unsigned month = static_cast<unsigned>(date.month());
  const std::int64_t hour = time.hours().count();
  std::string out;
  for (const PatternPart& part : parts_) {
    const auto number = [&](std::int64_t value) { append_number(out, value, part.count); };
    if (is_offset(part)) append_offset(out, part, offset);
    // clang-format off
    switch (part.is_month_name() ? 'b' : part.symbol) {
      case 0: out += part.plain; break;
      case 'y':
        if (year > 9999 && part.count == 4) out += '+';
        number(part.count == 2 ? std::abs(year % 100) : year);
        break;
      case 'b': out += name_in(part, kMonthNames[month - 1]); break;
      case 'M': case 'L': number(month); break;
      case 'Q': number((month + 2) / 3); break;
      case 'd': number(static_cast<unsigned>(date.day())); break;
      case 'D': number((day - chrono::sys_days(date.year() / 1 / 1)).count() + 1); break;
      case 'E': out += name_in(part, kWeekdayNames[chrono::weekday(day).iso_encoding() - 1]); break;
      case 'a': out += hour < 12 ? "AM" : "PM"; break;
      case 'H': number(hour); break;
      case 'k': number(hour == 0 ? 24 : hour); break;
      case 'K': number(hour % 12); break;
      case 'h': number((hour + 11) % 12 + 1); break;
      case 'm': number(time.minutes().count()); break;
      case 's': number(time.seconds().count()); break;
      case 'S':
        append_number(out, time.subseconds().count() * 1000, 9);
        out.resize(out.size() - 9 + part.count);
        break;
      default: break;
    }
    // clang-format on
  }
  return out;
}

}  // namespace cleave::sql::native
