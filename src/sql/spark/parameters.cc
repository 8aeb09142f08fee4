#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "sql/native/date_pattern.h"
#include "sql/spark/functions.h"

namespace cleave::sql::spark {
namespace {

// What a parameter takes besides NULL.
struct Accepted {
  std::string_view words;
  bool (*test)(const Type&);
};

constexpr Accepted kAnything{"anything", [](const Type&) { return true; }};
constexpr Accepted kAtomic{"text", is_atomic};
constexpr Accepted kOnlyText{"text, such as CAST(x AS STRING)", is_string};
constexpr Accepted kTextOrBinary{kOnlyText.words, [](const Type& type) {
                                   return is_string(type) || type->id() == arrow::Type::BINARY;
                                 }};
constexpr Accepted kNumeric{"a number",
                            [](const Type& type) { return is_number(type) || is_string(type); }};
constexpr Accepted kOnlyNumber{"a number", is_number};
constexpr Accepted kOnlyWhole{"a whole number", is_integer};
constexpr Accepted kOnlyInt{"its days as an int, such as CAST(n AS INT)", [](const Type& type) {
                              return is_integer(type) && type->bit_width() <= 32;
                            }};
constexpr Accepted kTimeOrText{"a date or timestamp",
                               [](const Type& type) { return is_time(type) || is_string(type); }};
constexpr Accepted kTimeOrSeconds{"a time or a number", [](const Type& type) {
                                    return is_atomic(type) && type->id() != arrow::Type::BOOL;
                                  }};
constexpr Accepted kOnlyTimestamp{
    "a timestamp", [](const Type& type) { return type->id() == arrow::Type::TIMESTAMP; }};
constexpr Accepted kOnlyBoolean{"true or false, as a comparison is",
                                [](const Type& type) { return type->id() == arrow::Type::BOOL; }};
constexpr Accepted kOnlyStrings{"an array of text", [](const Type& type) {
                                  return type->id() == arrow::Type::LIST &&
                                         is_string(type->field(0)->type());
                                }};

struct ParameterKind {
  std::string_view name;
  const Accepted& accepted;
  std::string_view type;  // What it is cast to. Empty: `target_type` decides.
  // SQL that fails if the literal {0} is wrong; {1} is the argument before.
  std::string_view check_sql;
};

// clang-format off
constexpr ParameterKind kParameterKinds[] = {
    {"any", kAnything, ""},
    {"boolean", kOnlyBoolean, "boolean"},
    {"string", kAtomic, "string"},
    {"text", kOnlyText, "string"},
    {"bytes", kTextOrBinary, ""},
    {"strings", kOnlyStrings, "array<string>"},
    {"int", kNumeric, "int"},
    {"long", kNumeric, "long"},
    {"double", kNumeric, "double"},
    {"whole", kOnlyWhole, "long"},
    {"days", kOnlyInt, "int"},
    {"date", kTimeOrText, "date"},
    {"timestamp", kTimeOrText, "timestamp"},
    {"instant", kOnlyTimestamp, "timestamp"},
    {"time", kAtomic, ""},
    {"seconds", kOnlyNumber, ""},
    {"time_or_seconds", kTimeOrSeconds, ""},
    {"input_format", kOnlyText, "string"},
    {"output_format", kOnlyText, "string"},
    {"regex", kAtomic, "string", "spark_rlike('', {0})"},
    {"group", kNumeric, "int", "spark_regexp_extract('', {1}, {0})"},
    {"replacement", kAtomic, "string", "spark_regexp_replace('', {1} || '|', {0})"},
    {"path", kOnlyText, "string", "spark_get_json_object('', {0})"},
    {"zone", kOnlyText, "string", "spark_to_utc(spark_from_units(0, 1), {0})"},
    {"period", kOnlyText, "string", "spark_trunc(DATE '2000-01-01', {0})"},
    {"unit", kOnlyText, "string", "spark_date_trunc({0}, spark_from_units(0, 1))"},
    {"step", kOnlyText, "string", "spark_timestamp_add({0}, 0, spark_from_units(0, 1))"},
    {"weekday", kOnlyText, "string", "spark_next_day(DATE '2000-01-01', {0})"},
};
// clang-format on

const ParameterKind& parameter_kind(std::string_view name) {
  return *std::ranges::find(kParameterKinds, name, &ParameterKind::name);
}

Type target_type(const Caster& caster, const ParameterKind& kind, const Type& given) {
  if (kind.type == "timestamp") return caster.timestamp();
  if (!kind.type.empty()) return parse_type(kind.type);
  if (kind.name == "any" || is_time(given) || given->id() == arrow::Type::BINARY) return given;
  return kind.name != "time" && is_number(given) ? caster.timestamp() : arrow::utf8();
}

}  // namespace

void fit_argument(Call& call, std::size_t place, std::string_view name) {
  const ParameterKind& kind = parameter_kind(name);
  Value& value = call.arguments[place];
  if (!is_null(value.type) && !kind.accepted.test(value.type)) {
    refuse_type(call.name, kind.accepted.words, value);
  }
  if (name == "seconds" && is_real(value.type)) {
    value.sql = fmt::format("CASE WHEN isfinite({0}) THEN {0} END", value.sql);
  }
  const bool is_literal = value.text || value.integer;
  const bool is_try = name == "time_or_seconds";
  value = call.caster.cast(value, target_type(call.caster, kind, value.type), is_try);
  if (value.text && name == "input_format") const native::DateParser refused_if_wrong(*value.text);
  if (value.text && name == "output_format")
    const native::DatePrinter refused_if_wrong(*value.text);
  if (kind.check_sql.empty() && !name.ends_with("format")) return;
  const Value& before = call.arguments[place - (place > 0 ? 1 : 0)];
  if (!is_literal || (kind.check_sql.find("{1}") != std::string_view::npos && !before.text)) {
    value.can_fail = true;
  } else if (!kind.check_sql.empty()) {
    call.caster.check_constant(fmt::format(fmt::runtime(kind.check_sql), value.sql, before.sql));
  }
}

std::string untyped_argument(std::string_view sql, std::string_view kind) {
  const std::string_view type = parameter_kind(kind).type;
  if (type.empty()) return std::string(sql);
  if (type == "date" || type == "timestamp") return fmt::format("spark_{}({}, false)", type, sql);
  // DuckDB's cast would round the fraction that Spark drops.
  const std::string value = type == "int" || type == "long"
                                ? fmt::format("spark_long({}, false)", sql)
                                : std::string(sql);
  return plain_cast(value, parse_type(type));
}

}  // namespace cleave::sql::spark
