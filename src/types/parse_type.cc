// Reads the names of types and schemas, for types.h.
#include <arrow/extension/opaque.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "core/strings.h"
#include "types/types.h"

namespace cleave {
namespace {

// The parser recurses once for each level.
constexpr int kMostNestedTypes = 1000;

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

TypePointer parse_decimal(std::string_view name, const std::vector<std::string_view>& arguments) {
  const auto number = [](std::string_view text) {
    int value = -1;
    return std::from_chars(text.begin(), text.end(), value).ptr == text.end() ? value : -1;
  };
  const int precision = number(arguments[0]);
  const int scale = arguments.size() > 1 ? number(arguments[1]) : 0;
  if (arguments.size() > 2 || precision < 1 || precision > kMostDecimalDigits || scale < 0 ||
      scale > precision) {
    refuse_type(name, "write decimal(p,s), with p from 1 to 38 and s from 0 to p");
  }
  return arrow::decimal128(precision, scale);
}

/// Where the name in `name:type` ends: at its closing backtick, or at the colon or space after it.
std::size_t end_of_name(std::string_view item) {
  if (item.starts_with('`')) {
    std::size_t end = item.find('`', 1);
    while (end < item.size() && item.substr(end).starts_with("``")) end = item.find('`', end + 2);
    return end;
  }
  // A name may contain colons, so take the last one before a struct's fields begin.
  const std::string lower = lower_case(item);
  const std::string_view head =
      item.substr(0, item.ends_with('>') ? lower.find("struct<") : item.npos);
  return head.rfind(':') == item.npos ? head.find(' ') : head.rfind(':');
}

// The types without parts that text can be read as, under the names that Spark has for them too.
TypePointer declarable_scalar(std::string_view name) {
  using enum ColumnKind;
  if (name == "decimal") return arrow::decimal128(10, 0);
  if (name == "integer") return arrow::int32();
  if (name == "bigint") return arrow::int64();
  TypePointer type = scalar_type_named(TypeSystem::kStored, name);
  constexpr ColumnKind kDeclarable[] = {kBoolean, kInt32,  kInt64, kFloat,     kDouble,
                                        kString,  kBinary, kDate,  kTimestamp, kInstant};
  return type && std::ranges::count(kDeclarable, column_kind(*type)) > 0 ? type : nullptr;
}

TypePointer spark_scalar(std::string_view name) {
  if (name == "tinyint" || name == "smallint") return arrow::int32();
  if (name == "timestamp_ntz") return scalar_type_named(TypeSystem::kSpark, name);
  const TypePointer type = declarable_scalar(name);
  return type ? with_instants(type) : nullptr;
}

struct TypeParser {
  TypePointer (*scalar)(std::string_view name);
  /// A table may hold what nobody can declare: SQL and other writers make such types.
  bool is_stored = false;

  [[nodiscard]] TypePointer parse(std::string_view name, int depth = 0) const {
    const std::string lower = lower_case(trim(name));
    const std::size_t bracket = lower.find_first_of("(<");
    const std::string_view word = trim(std::string_view(lower).substr(0, bracket));
    if (bracket != std::string::npos && lower.back() == (lower[bracket] == '(' ? ')' : '>')) {
      if ((is_stored ? depth : std::ranges::count(lower, '<')) > kMostNestedTypes) {
        refuse_type(name, "it is too large");
      }
      const std::string_view inside = trim(name).substr(bracket + 1, lower.size() - bracket - 2);
      const auto arguments = split_outside_brackets(inside);
      if (word == "decimal") return parse_decimal(name, arguments);
      if (word == "struct") return parse_struct(name, inside, depth + 1);
      if (word == "array" && arguments.size() == 1) {
        return arrow::list(parse(arguments[0], depth + 1));
      }
      if (word == "map" && arguments.size() == 2) {
        const TypePointer key = parse(arguments[0], depth + 1);
        if (!is_stored && key->num_fields() > 0) refuse_type(name, "a map's keys cannot be nested");
        return arrow::map(key, parse(arguments[1], depth + 1));
      }
    }
    if (TypePointer type = scalar(lower)) return type;
    refuse_type(name,
                "the types are string, int, long, float, double, decimal(p,s), boolean, date, "
                "timestamp, binary, array<T>, map<K,V> and struct<name:T,...>");
  }

  [[nodiscard]] TypePointer parse_struct(std::string_view name, std::string_view inside,
                                         int depth) const {
    arrow::FieldVector fields;
    for (const DeclaredColumn& field : parse_columns(inside, depth)) {
      const auto is_this = [&](const auto& other) { return other->name() == field.name; };
      if (!is_stored && std::ranges::any_of(fields, is_this)) {
        refuse_type(name, "it has a field twice");
      }
      fields.push_back(arrow::field(field.name, field.type));
    }
    if (!is_stored && fields.empty()) refuse_type(name, "a struct needs a field");
    return arrow::struct_(fields);
  }

  [[nodiscard]] std::vector<DeclaredColumn> parse_columns(std::string_view text, int depth) const {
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
          item.starts_with('`')
              ? fmt::to_string(fmt::join(split(item.substr(1, cut - 1), "``"), "`"))
              : std::string(trim(item.substr(0, cut)));
      columns.push_back({name, parse(type, depth)});
    }
    return columns;
  }
};

}  // namespace

TypePointer parse_type(std::string_view name) { return TypeParser{declarable_scalar}.parse(name); }

TypePointer parse_spark_type(std::string_view name) { return TypeParser{spark_scalar}.parse(name); }

TypePointer parse_hive_type(std::string_view name) {
  const auto scalar = [](std::string_view word) {
    return scalar_type_named(TypeSystem::kHive, word);
  };
  try {
    return TypeParser{scalar, true}.parse(name);
  } catch (const Error&) {
    return nullptr;
  }
}

TypePointer parse_stored_type(std::string_view name) {
  const auto scalar = [](std::string_view word) {
    return scalar_type_named(TypeSystem::kStored, word);
  };
  try {
    return TypeParser{scalar, true}.parse(name);
  } catch (const Error&) {
    // Most such columns hold intervals, which writers and catalogs treat as they treat the rest.
    return arrow::extension::opaque(arrow::month_day_nano_interval(), std::string(name), "cleave");
  }
}

std::vector<DeclaredColumn> parse_schema(std::string_view text) {
  return TypeParser{declarable_scalar}.parse_columns(text, 0);
}

void refuse_unless_flat(const arrow::DataType& type) {
  const auto is_nested = [](const auto& field) { return field->type()->num_fields() > 0; };
  if (type.id() != arrow::Type::STRUCT && std::ranges::none_of(parts_of(type), is_nested)) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("'{}' is a type only for JSON: other text has no structs, and its arrays "
                          "and maps cannot hold arrays or maps",
                          visible(type_name(type), 80)));
}

}  // namespace cleave
