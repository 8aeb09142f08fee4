#include "types/time_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {

void refuse_time_pattern(std::string_view pattern, std::string_view why) {
  throw Error(ErrorKind::kUsage,
              fmt::format("'{}' is not a date format: {}", visible(pattern), why));
}

std::vector<PatternPart> split_time_pattern(std::string_view pattern) {
  std::vector<PatternPart> parts;
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < pattern.size() && depth >= 0; ++at) {
    const char c = pattern[at];
    if (pattern.substr(at).starts_with("''")) {
      parts.push_back({.plain = pattern[++at]});
    } else if (c == '\'') {
      is_quoted = !is_quoted;
    } else if (is_quoted || !(is_letter(c) || c == '[' || c == ']')) {
      parts.push_back({.plain = c});
    } else if (is_letter(c) && at > 0 && pattern[at - 1] == c) {
      ++parts.back().count;
    } else {
      depth += c == '[' ? 1 : c == ']' ? -1 : 0;
      parts.push_back({c, 1});
    }
  }
  if (is_quoted) refuse_time_pattern(pattern, "a quote is not closed");
  if (depth != 0) refuse_time_pattern(pattern, "its brackets do not pair up");
  return parts;
}

TimeFormat::TimeFormat(std::string_view pattern) : pattern_(pattern) {
  if (pattern.find('%') == std::string_view::npos) {
    add_spark(pattern);
  } else {
    add_strptime(pattern);
  }
  const auto has = [&](Kind kind, TimeField field = kYear) {
    return std::ranges::any_of(
        steps_, [&](const Step& step) { return step.kind == kind && step.field == field; });
  };
  if (!has(Kind::kNumber) && !has(Kind::kShortYear)) refuse("it has no year (yyyy or %Y)");
  if (std::ranges::count_if(steps_,
                            [](const Step& step) {
                              return step.kind == Kind::kNumber && step.field == kMonth;
                            }) > 1 &&
      pattern.find('[') == std::string_view::npos) {
    refuse("it has the month twice; minutes are mm or %M");
  }
  if (has(Kind::kNumber, kMinute) && !has(Kind::kNumber, kHour)) {
    refuse("it has minutes (mm) but no hour; months are MM");
  }
}

void TimeFormat::refuse(std::string_view why) const { refuse_time_pattern(pattern_, why); }

void TimeFormat::add_letters(char letter, std::size_t count) {
  const auto number = [&](TimeField field) {
    steps_.push_back({Kind::kNumber, field, std::min<std::size_t>(count, 2), 2});
  };
  switch (letter) {
    case 'y':
    case 'u':
      return steps_.push_back(count == 2 ? Step{Kind::kShortYear}
                                         : Step{Kind::kNumber, kYear, 4, 4});
    case 'M':
    case 'L':
      return count > 2 ? steps_.push_back({Kind::kMonthName}) : number(kMonth);
    case 'd':
      return number(kDay);
    case 'H':
    case 'h':
      return number(kHour);
    case 'm':
      return number(kMinute);
    case 's':
      return number(kSecond);
    case 'S':
      return steps_.push_back({Kind::kFraction});
    case 'E':
      return steps_.push_back({Kind::kWeekday});
    case 'a':
      return steps_.push_back({Kind::kHalfOfDay});
    case 'X':
    case 'x':
    case 'Z':
    case 'z':
    case 'O':
      return steps_.push_back({Kind::kOffset});
    default:
      refuse(fmt::format("'{}' is none of y M d H h m s S E a X Z; quote plain letters, as in 'T'",
                         letter));
  }
}

void TimeFormat::add_spark(std::string_view pattern) {
  for (const PatternPart& part : split_time_pattern(pattern)) {
    if (is_letter(part.symbol)) {
      add_letters(part.symbol, part.count);
    } else if (part.symbol == 0) {
      steps_.push_back({.literal = std::string(1, part.plain)});
    } else {
      steps_.push_back({part.symbol == '[' ? Kind::kOpenOptional : Kind::kCloseOptional});
    }
  }
}

void TimeFormat::add_strptime(std::string_view pattern) {
  static constexpr std::pair<char, std::string_view> kInSpark[] = {
      {'Y', "yyyy"}, {'y', "yy"},  {'m', "M"},        {'d', "d"},     {'e', "[ ]d"},  {'H', "H"},
      {'I', "h"},    {'M', "m"},   {'S', "s"},        {'f', "S"},     {'b', "MMM"},   {'B', "MMM"},
      {'h', "MMM"},  {'a', "E"},   {'A', "E"},        {'p', "a"},     {'z', "X"},     {'Z', "X"},
      {'R', "H:m"},  {'%', "'%'"}, {'F', "yyyy-M-d"}, {'T', "H:m:s"}, {'D', "M/d/yy"}};
  first_short_year_ = 1969;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') {
      steps_.push_back({.literal = std::string(1, pattern[at])});
      continue;
    }
    if (pattern.substr(at).starts_with("%-")) ++at;
    const char letter = ++at < pattern.size() ? pattern[at] : ' ';
    const auto* found =
        std::ranges::find(kInSpark, letter, &std::pair<char, std::string_view>::first);
    if (found == std::end(kInSpark)) refuse(fmt::format("%{} is not supported", letter));
    add_spark(found->second);
  }
  // Numbers with nothing between them, as in %Y%m%d, must have their full width.
  for (std::size_t at = 1; at < steps_.size(); ++at) {
    Step& left = steps_[at - 1];
    Step& right = steps_[at];
    if (left.kind == Kind::kNumber && right.kind == Kind::kNumber) {
      left.least = left.most;
      right.least = right.most;
    }
  }
}

bool TimeFormat::take(const Step& step, TimeCursor& cursor) const {
  switch (step.kind) {
    case Kind::kNumber:
      return cursor.take_number(step.field, step.least, step.most);
    case Kind::kShortYear:
      return cursor.take_short_year(first_short_year_);
    case Kind::kFraction:
      return cursor.take_fraction();
    case Kind::kMonthName:
      return cursor.take_month_name();
    case Kind::kWeekday:
      return cursor.take_weekday_name();
    case Kind::kHalfOfDay:
      return cursor.take_half_of_day();
    case Kind::kOffset:
      return cursor.take_offset();
    default:
      return cursor.take(step.literal);
  }
}

std::optional<TimeText> TimeFormat::parse(std::string_view text) const {
  TimeCursor cursor(text);
  cursor.time.parts[kMonth].value = cursor.time.parts[kDay].value = 1;
  std::vector<TimeCursor> before_optional;
  for (auto step = steps_.begin(); step != steps_.end(); ++step) {
    if (step->kind == Kind::kOpenOptional) {
      before_optional.push_back(cursor);
    } else if (!take(*step, cursor)) {
      if (before_optional.empty()) return std::nullopt;
      cursor = before_optional.back();
      for (int depth = 1; depth > 0;) {
        ++step;
        if (step->kind == Kind::kOpenOptional) ++depth;
        if (step->kind == Kind::kCloseOptional) --depth;
      }
    }
    if (step->kind == Kind::kCloseOptional) before_optional.pop_back();
  }
  return cursor.finish();
}

}  // namespace cleave
