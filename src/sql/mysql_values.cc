#include "sql/mysql_values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "core/strings.h"
#include "table/model/json.h"

namespace cleave::sql {
namespace {

/// The significant digits and the place of the point.
std::string canonical_number(std::string_view text) {
  static const RE2 number(R"((-?)(0|[1-9]\d*)(?:\.(\d*))?(?:[eE]([-+]?\d{1,9}))?)");
  std::string sign;
  std::string whole;
  std::string fraction;
  std::string exponent;
  if (!RE2::FullMatch(text, number, &sign, &whole, &fraction, &exponent)) return std::string(text);
  const std::string digits = whole + fraction;
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return "0";
  return fmt::format("{}0.{}e{}", sign,
                     digits.substr(first, digits.find_last_not_of('0') + 1 - first),
                     std::ssize(whole) - static_cast<long>(first) + std::atol(exponent.c_str()));
}

std::string canonical_time(std::string_view text) {
  static const RE2 trailing_zeros(R"(\.0*$|(\.\d*[1-9])0*$)");
  std::string time(text);
  std::ranges::replace(time, 'T', ' ');
  RE2::Replace(&time, trailing_zeros, R"(\1)");
  constexpr std::string_view kMidnight = " 00:00:00";
  if (time.ends_with(kMidnight)) time.resize(time.size() - kMidnight.size());
  return time;
}

/// The keys and values, sorted, since the server puts keys in an order of its own.
std::string canonical_json(std::string_view text) {
  static const RE2 token(R"(("(?:[^"\\]|\\.)*"|[-+.\w]+))", RE2::Latin1);
  std::vector<std::string> tokens;
  for (std::string found; RE2::FindAndConsume(&text, token, &found);) {
    tokens.push_back(found.starts_with('"') ? dump(Json::parse(found, nullptr, false))
                                            : canonical_number(found));
  }
  std::ranges::sort(tokens);
  return fmt::to_string(fmt::join(tokens, ","));
}

}  // namespace

std::string canonical_value(std::string_view text, enum_field_types type) {
  switch (type) {
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
      return canonical_time(text);
    case MYSQL_TYPE_JSON:
      return canonical_json(text);
    default:
      return IS_NUM(type) ? canonical_number(text) : std::string(text);
  }
}

std::string canonical_stored_value(std::string_view text, const MYSQL_FIELD& column) {
  if (column.type == MYSQL_TYPE_BIT) {
    std::uint64_t bits = 0;
    for (const char byte : text) bits = bits << 8 | static_cast<unsigned char>(byte);
    return std::to_string(bits);
  }
  const bool is_filled = (column.flags & ZEROFILL_FLAG) != 0 && column.type != MYSQL_TYPE_TIMESTAMP;
  while (is_filled && text.size() > 1 && text[0] == '0' && is_digit(text[1])) text.remove_prefix(1);
  return canonical_value(text, column.type);
}

}  // namespace cleave::sql
