#include "types/types.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {
namespace {

constexpr int kMostNestedTypes = 1000;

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

std::shared_ptr<arrow::DataType> parse_struct(std::string_view name, std::string_view inside) {
  arrow::FieldVector fields;
  for (const DeclaredColumn& field : parse_schema(inside)) {
    const auto is_this = [&](const auto& other) { return other->name() == field.name; };
    if (std::ranges::any_of(fields, is_this)) refuse_type(name, "it has a field twice");
    fields.push_back(arrow::field(field.name, field.type));
  }
  if (fields.empty()) refuse_type(name, "a struct needs a field");
  return arrow::struct_(fields);
}

std::string struct_name(const arrow::DataType& type) {
  std::vector<std::string> fields;
  for (const auto& field : type.fields()) {
    const std::string& name = field->name();
    const auto is_plain = [](char c) { return is_alnum(c) || c == '_'; };
    const bool needs_ticks =
        name.empty() || is_digit(name[0]) || !std::ranges::all_of(name, is_plain);
    fields.push_back(fmt::format("{0}{1}{0}:{2}", needs_ticks ? "`" : "",
                                 fmt::join(split(name, "`"), "``"), type_name(*field->type())));
  }
  return fmt::format("struct<{}>", fmt::join(fields, ","));
}

/// Where the name in `name:type` ends: at its closing backtick, or at the colon or space after it.
std::size_t end_of_name(std::string_view item) {
  if (item.starts_with('`')) {
    std::size_t end = item.find('`', 1);
    while (end < item.size() && item.substr(end).starts_with("``")) end = item.find('`', end + 2);
    return end;
  }
  // The colons within a struct are not the one, but a name may have some.
  const std::string lower = lower_case(item);
  const std::string_view head =
      item.substr(0, item.ends_with('>') ? lower.find("struct<") : item.npos);
  return head.rfind(':') == item.npos ? head.find(' ') : head.rfind(':');
}

}  // namespace

std::shared_ptr<arrow::DataType> parse_type(std::string_view name) {
  const std::string lower = lower_case(trim(name));
  const std::size_t bracket = lower.find_first_of("(<");
  const std::string_view word = trim(std::string_view(lower).substr(0, bracket));
  if (bracket != std::string::npos && lower.back() == (lower[bracket] == '(' ? ')' : '>')) {
    if (std::ranges::count(lower, '<') > kMostNestedTypes) refuse_type(name, "it is too large");
    const std::string_view inside = trim(name).substr(bracket + 1, lower.size() - bracket - 2);
    const auto arguments = split_outside_brackets(inside);
    if (word == "decimal") return parse_decimal(name, arguments);
    if (word == "struct") return parse_struct(name, inside);
    if (word == "array" && arguments.size() == 1) return arrow::list(parse_type(arguments[0]));
    if (word == "map" && arguments.size() == 2) {
      const auto key = parse_type(arguments[0]);
      if (key->num_fields() > 0) refuse_type(name, "a map's keys cannot be nested");
      return arrow::map(key, parse_type(arguments[1]));
    }
  }
  const auto found = std::ranges::find(named_types(), lower, &NamedType::name);
  if (found != named_types().end()) return found->type;
  // As a table's own record spells it.
  if (lower == "timestamp_utc") return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  refuse_type(name,
              "the types are string, int, long, float, double, decimal(p,s), boolean, date, "
              "timestamp, binary, array<T>, map<K,V> and struct<name:T,...>");
}

void refuse_unless_flat(const arrow::DataType& type) {
  const arrow::DataType& holder = type.id() == arrow::Type::MAP ? *type.field(0)->type() : type;
  const auto is_nested = [](const auto& field) { return field->type()->num_fields() > 0; };
  if (type.id() != arrow::Type::STRUCT && std::ranges::none_of(holder.fields(), is_nested)) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("'{}' is a type only for JSON: other text has no structs, and its arrays "
                          "and maps cannot hold arrays or maps",
                          visible(type_name(type), 80)));
}

bool is_instant(const arrow::DataType& type) {
  return type.id() == arrow::Type::TIMESTAMP &&
         !static_cast<const arrow::TimestampType&>(type).timezone().empty();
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
    case arrow::Type::STRUCT:
      return struct_name(type);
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
    const std::size_t cut = end_of_name(item);
    if (cut == std::string_view::npos) {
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
