
#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>

#include "core/strings.h"
#include "sql/native/calendar.h"
#include "sql/spark/parser.h"
#include "types/time_text.h"

namespace cleave::sql::spark {
namespace {

// An interval's unit may be plural, and is never the quarter.
const native::TimeUnit* find_interval_unit(std::string_view word) {
  if (to_lower(word.back()) == 's') word.remove_suffix(1);
  return equals_ignoring_case(word, "quarter") ? nullptr : native::find_time_unit(word);
}

template <typename Integer>
bool fits(std::string_view digits) {
  std::int64_t value = 0;
  return RE2::FullMatch(digits, R"((-?\d+))", &value) && std::in_range<Integer>(value);
}

template <typename Real>
Type real_type(std::string_view digits) {
  Real value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc()) {
    refuse("a number does not fit its type; write double('inf') for infinity");
  }
  return sizeof value == sizeof(float) ? arrow::float32() : arrow::float64();
}

Type type_of_number(std::string_view digits, std::string_view suffix) {
  static const RE2 decimal(R"(-?0*(\d*)\.?(\d*))");
  if (suffix == "f") return real_type<float>(digits);
  if (suffix == "d" || (suffix.empty() && digits.find('e') != std::string_view::npos)) {
    return real_type<double>(digits);
  }
  if (suffix == "y" && fits<std::int8_t>(digits)) return arrow::int8();
  if (suffix == "s" && fits<std::int16_t>(digits)) return arrow::int16();
  if (suffix.empty() && fits<std::int32_t>(digits)) return arrow::int32();
  if ((suffix.empty() || suffix == "l") && fits<std::int64_t>(digits)) return arrow::int64();
  std::string_view whole;
  std::string_view fraction;
  if ((!suffix.empty() && suffix != "bd") || !RE2::FullMatch(digits, decimal, &whole, &fraction) ||
      whole.size() + fraction.size() > kMostDecimalDigits) {
    refuse("a number does not fit its type; write it as a double, as in 1e40");
  }
  return arrow::decimal128(std::max(static_cast<int>(whole.size() + fraction.size()), 1),
                           static_cast<int>(fraction.size()));
}

}  // namespace

Node number_literal(std::string_view text) {
  const std::string lower = lower_case(text);
  const std::string digits = lower.substr(0, lower.find_last_of("0123456789.") + 1);
  return {Node::kLiteral, digits, type_of_number(digits, lower.substr(digits.size()))};
}

bool is_interval_unit(std::string_view word) { return find_interval_unit(word) != nullptr; }

Node interval_literal(std::string_view text) {
  static const RE2 part(R"(\s*([-+]?\d{1,9})\s+([a-zA-Z]+)\s*)");
  constexpr std::int64_t kLongest = 5000L * 366 * kMicrosPerDay;
  std::int64_t months = 0;
  __int128 micros = 0;
  bool has_months = false;
  bool has_days = false;
  bool has_time = false;
  do {
    std::int64_t count = 0;
    std::string_view word;
    if (!RE2::Consume(&text, part, &count, &word) || !is_interval_unit(word)) {
      refuse("write an interval in whole units, as INTERVAL 1 DAY or INTERVAL '1 hour 30 minutes'");
    }
    const native::TimeUnit& unit = *find_interval_unit(word);
    (unit.months > 0 ? has_months : unit.micros < kMicrosPerDay ? has_time : has_days) = true;
    months += count * unit.months;
    micros += static_cast<__int128>(count) * unit.micros;
  } while (!text.empty());
  if (has_months && (has_days || has_time)) {
    refuse("an interval cannot mix months with days or hours; add one after the other");
  }
  if (micros > kLongest || micros < -kLongest) refuse("an interval is longer than 5,000 years");
  if (has_months) return {Node::kLiteral, fmt::to_string(months), arrow::month_interval()};
  if (has_time) {
    return {Node::kLiteral, fmt::to_string(micros), arrow::duration(arrow::TimeUnit::MICRO)};
  }
  return {Node::kLiteral, fmt::to_string(micros / kMicrosPerDay), arrow::day_time_interval()};
}

Type named_type(const std::string& word, std::span<const int> sizes) {
  if (word == "decimal" || word == "dec" || word == "numeric") {
    if (sizes.empty()) {
      refuse("a bare DECIMAL has no places in Spark; name them, as in DECIMAL(18,2)");
    }
    return parse_type(fmt::format("decimal({})", fmt::join(sizes, ",")));
  }
  if ((word == "varchar" || word == "char") && sizes.size() == 1) return arrow::utf8();
  if (sizes.empty()) {
    if (is_among(word, "string int integer long bigint float double boolean date timestamp"))
      return parse_type(word);
    if (word == "tinyint" || word == "byte") return arrow::int8();
    if (word == "smallint" || word == "short") return arrow::int16();
    if (word == "real") return arrow::float32();
  }
  refuse(
      "a cast takes STRING, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DECIMAL(p,s), BOOLEAN, "
      "DATE, TIMESTAMP or ARRAY<...>");
}

}  // namespace cleave::sql::spark
