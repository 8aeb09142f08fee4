#include "column/types.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {
namespace {

struct NamedType {
  std::string name;
  std::shared_ptr<arrow::DataType> type;
};

// The first name of each type is the one that is shown.
const std::vector<NamedType>& named_types() {
  static const std::vector<NamedType> types = {
      {"string", arrow::utf8()},    {"int", arrow::int32()},
      {"long", arrow::int64()},     {"float", arrow::float32()},
      {"double", arrow::float64()}, {"boolean", arrow::boolean()},
      {"date", arrow::date32()},    {"timestamp", arrow::timestamp(arrow::TimeUnit::MICRO)},
      {"binary", arrow::binary()},  {"integer", arrow::int32()},
      {"bigint", arrow::int64()},   {"decimal", arrow::decimal128(10, 0)},
  };
  return types;
}

/// Splits at the commas that no bracket or backtick encloses.
std::vector<std::string_view> split_outside_brackets(std::string_view text) {
  std::vector<std::string_view> pieces;
  int depth = 0;
  bool ticked = false;
  std::size_t begin = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '`') ticked = !ticked;
    if (ticked) continue;
    if (text[at] == '(' || text[at] == '<') ++depth;
    if (text[at] == ')' || text[at] == '>') depth = std::max(depth - 1, 0);
    if (text[at] == ',' && depth == 0) {
      pieces.push_back(trim(text.substr(begin, at - begin)));
      begin = at + 1;
    }
  }
  pieces.push_back(trim(text.substr(begin)));
  return pieces;
}

[[noreturn]] void refuse_type(std::string_view name, std::string_view why) {
  throw Error(ErrorKind::kUsage, fmt::format("'{}' is not a type: {}", visible(name, 80), why));
}

std::shared_ptr<arrow::DataType> parse_decimal(std::string_view name,
                                               const std::vector<std::string_view>& arguments) {
  const auto number = [](std::string_view text) {
    int value = -1;
    return std::from_chars(text.begin(), text.end(), value).ptr == text.end() ? value : -1;
  };
  const int precision = number(arguments[0]);
  const int scale = arguments.size() > 1 ? number(arguments[1]) : 0;
  if (arguments.size() > 2 || precision < 1 || precision > 38 || scale < 0 || scale > precision) {
    refuse_type(name, "write decimal(p,s), with p from 1 to 38 and s from 0 to p");
  }
  return arrow::decimal128(precision, scale);
}

std::shared_ptr<arrow::DataType> parse_item_type(std::string_view name) {
  if (name.find('<') != std::string_view::npos) {
    refuse_type(name, "arrays and maps in text cannot hold arrays or maps");
  }
  return parse_type(name);
}

}  // namespace

std::shared_ptr<arrow::DataType> parse_type(std::string_view name) {
  const std::string lower = lower_case(trim(name));
  const std::size_t bracket = lower.find_first_of("(<");
  const std::string_view word = trim(std::string_view(lower).substr(0, bracket));
  if (bracket != std::string::npos && lower.back() == (lower[bracket] == '(' ? ')' : '>')) {
    const auto arguments = split_outside_brackets(
        std::string_view(lower).substr(bracket + 1, lower.size() - bracket - 2));
    if (word == "decimal") return parse_decimal(name, arguments);
    if (word == "array" && arguments.size() == 1) return arrow::list(parse_item_type(arguments[0]));
    if (word == "map" && arguments.size() == 2) {
      return arrow::map(parse_item_type(arguments[0]), parse_item_type(arguments[1]));
    }
  }
  const auto found = std::ranges::find(named_types(), lower, &NamedType::name);
  if (found != named_types().end()) return found->type;
  refuse_type(name,
              "the types are string, int, long, float, double, decimal(p,s), boolean, date, "
              "timestamp, binary, array<T> and map<K,V>");
}

std::string type_name(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return fmt::format("decimal({},{})", decimal.precision(), decimal.scale());
    }
    case arrow::Type::LIST:
      return fmt::format("array<{}>", type_name(*type.field(0)->type()));
    case arrow::Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return fmt::format("map<{},{}>", type_name(*map.key_type()), type_name(*map.item_type()));
    }
    case arrow::Type::DICTIONARY:
      return type_name(*static_cast<const arrow::DictionaryType&>(type).value_type());
    default:
      for (const NamedType& named : named_types()) {
        if (named.type->id() == type.id()) return named.name;
      }
      return type.ToString();
  }
}

std::vector<DeclaredColumn> parse_schema(std::string_view text) {
  std::vector<DeclaredColumn> columns;
  if (trim(text).empty()) return columns;
  for (const std::string_view item : split_outside_brackets(text)) {
    std::size_t cut = item.starts_with('`') ? item.rfind('`') : item.rfind(':');
    if (cut == std::string_view::npos) cut = item.find(' ');
    if (cut == std::string_view::npos || (cut == 0 && item[0] == '`')) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("--schema takes NAME:TYPE,..., not '{}'", visible(item, 80)));
    }
    std::string_view type = trim(item.substr(cut + 1));
    if (type.starts_with(':')) type.remove_prefix(1);
    const std::string name =
        item.starts_with('`') ? fmt::to_string(fmt::join(split(item.substr(1, cut - 1), "``"), "`"))
                              : std::string(trim(item.substr(0, cut)));
    columns.push_back({name, parse_type(type)});
  }
  return columns;
}

}  // namespace cleave
