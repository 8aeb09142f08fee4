// Every function and operator that a contract can use. test_expressions_in_spark.py compares each
// with Spark.
#include "sql/spark/functions.h"

#include <fmt/args.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/strings.h"

namespace cleave::sql::spark {
namespace {

constexpr Function built(std::string_view names, std::string_view parameters, Builder* builder) {
  return {names, parameters, "", "", builder};
}

// clang-format off

// The parser makes these from symbols and keywords.
constexpr Function kOperators[] = {
    built("+ - * / % div", "any any", build_arithmetic),
    built("+ -", "any", build_signed),
    built("& |", "any any", build_bitwise),
    built("~", "any", build_bitwise),
    built("= == <> != < <= > >= <=>", "any any", build_comparison),
    built("and or", "boolean ...", build_logic),
    {"not", "boolean", "boolean", "(NOT {0})"},
    built("between", "any any any", build_between),
    built("in", "any any ...", build_in),
    built("like ilike", "string string string", build_like),
    built("case_when", "any ...", build_case),
    built("case_of", "any ...", build_case_of),
    built("[]", "any any", build_subscript),
    {"trim_leading", "string string", "string", "ltrim({0}, {1})"},
    {"trim_trailing", "string string", "string", "rtrim({0}, {1})"},
    {"dow_iso", "date", "int", "CAST(isodow({0}) AS INT)"},
};

constexpr Function kFunctions[] = {
    // Nulls and choices
    built("coalesce", "any ...", build_coalesce),
    built("nvl ifnull", "any any", build_coalesce),
    built("greatest least", "any any ...", build_coalesce),
    built("nvl2", "any any any", build_nvl2),
    built("nullif", "any any", build_nullif),
    built("if", "boolean any any", build_case),
    built("try", "any", build_try),
    {"isnull", "any", "boolean", "({0} IS NULL)"},
    {"isnotnull", "any", "boolean", "({0} IS NOT NULL)"},
    {"isnan", "double", "boolean", "coalesce(isnan({0}), false)"},

    // Numbers
    built("abs", "any", build_signed),
    built("round", "any", build_round),
    built("round", "any any", build_round),
    built("floor ceil ceiling", "any", build_floor),
    built("mod pmod", "any any", build_arithmetic),
    built("try_divide", "any any", build_try_divide),
    {"sign signum", "double", "double", "spark_sign({0})"},
    {"sqrt", "double", "double", "spark_sqrt({0})"},
    {"pow power", "double double", "double", "spark_pow({0}, {1})"},
    {"exp", "double", "double", "exp({0})"},
    {"ln", "double", "double", "spark_log({0}, false)"},
    {"log10", "double", "double", "spark_log({0}, true)"},
    {"log2", "double", "double", "(spark_log({0}, false) / ln(2e0))"},
    {"log", "double double", "double", "(spark_log({1}, false) / spark_log({0}, false))"},
    built("rand random", "", build_random),

    // Text
    {"length len char_length character_length", "string", "int", "CAST(length({0}) AS INT)"},
    {"octet_length", "string", "int", "CAST(strlen({0}) AS INT)"},
    {"upper ucase", "string", "string", "spark_upper({0})"},
    {"lower lcase", "string", "string", "spark_lower({0})"},
    {"initcap", "string", "string", "spark_initcap({0})"},
    {"substr substring", "string int", "string", "spark_substring({0}, {1}, 2147483647)"},
    {"substr substring", "string int int", "string", "spark_substring({0}, {1}, {2})"},
    {"left", "string int", "string", "spark_substring({0}, 1, {1})"},
    {"right", "string int", "string", "spark_substring({0}, -CAST({1} AS BIGINT), {1})"},
    {"substring_index", "string string int", "string", "spark_substring_index({0}, {1}, {2})"},
    {"split_part", "string string int", "string!", "spark_split_part({0}, {1}, {2})"},
    {"trim btrim", "string", "string", "trim({0}, ' ')"},
    {"btrim", "string string", "string", "trim({0}, {1})"},
    {"ltrim", "string", "string", "ltrim({0}, ' ')"},
    {"rtrim", "string", "string", "rtrim({0}, ' ')"},
    {"lpad", "string int", "string", "spark_pad({0}, {1}, ' ', true)"},
    {"lpad", "string int string", "string", "spark_pad({0}, {1}, {2}, true)"},
    {"rpad", "string int", "string", "spark_pad({0}, {1}, ' ', false)"},
    {"rpad", "string int string", "string", "spark_pad({0}, {1}, {2}, false)"},
    {"concat", "string ...", "string", "({all_joined} || '')"},
    built("concat_ws", "string any ...", build_concat_ws),
    {"repeat", "string int", "string", "repeat({0}, {1})"},
    {"reverse", "string", "string", "spark_reverse({0})"},
    {"replace", "string string", "string", "replace({0}, {1}, '')"},
    {"replace", "string string string", "string", "replace({0}, {1}, {2})"},
    {"translate", "string string string", "string", "spark_translate({0}, {1}, {2})"},
    {"instr", "string string", "int", "spark_locate({1}, {0}, 1)"},
    {"locate position", "string string", "int", "spark_locate({0}, {1}, 1)"},
    {"locate position", "string string int", "int", "CASE WHEN {2} IS NULL THEN 0 ELSE spark_locate({0}, {1}, {2}) END"},
    {"find_in_set", "string string", "int", "spark_find_in_set({0}, {1})"},
    {"contains", "string string", "boolean", "contains({0}, {1})"},
    {"startswith", "string string", "boolean", "starts_with({0}, {1})"},
    {"endswith", "string string", "boolean", "ends_with({0}, {1})"},
    built("like ilike", "string string", build_like),
    {"ascii", "string", "int", "ascii({0})"},
    {"chr char", "long", "string", "CASE WHEN {0} < 0 THEN '' ELSE chr(CAST({0} % 256 AS INT)) END"},
    {"md5", "bytes", "string", "md5({0})"},
    {"sha sha1", "bytes", "string", "sha1({0})"},
    {"sha2", "text int", "string", "spark_sha2({0}, {1})"},
    {"crc32", "text", "long", "spark_crc32({0})"},
    built("hash", "any ...", build_hash),
    {"uuid", "", "string", "CAST(uuid() AS VARCHAR)"},
    {"get_json_object", "text path", "string", "spark_get_json_object({0}, {1})"},

    // Regular expressions
    {"rlike regexp regexp_like", "string regex", "boolean", "spark_rlike({0}, {1})"},
    {"regexp_extract", "string regex group", "string", "spark_regexp_extract({0}, {1}, {2})"},
    {"regexp_extract_all", "string regex group", "array<string>", "spark_regexp_extract_all({0}, {1}, {2})"},
    {"regexp_substr", "string regex", "string", "nullif(spark_regexp_extract({0}, {1}, 0), '')"},
    {"regexp_count", "string regex", "int", "spark_size(spark_regexp_extract_all({0}, {1}, 0))"},
    {"regexp_replace", "string regex replacement", "string", "spark_regexp_replace({0}, {1}, {2})"},
    {"split", "string regex", "array<string>", "spark_split({0}, {1}, -1)"},
    {"split", "string regex int", "array<string>", "spark_split({0}, {1}, {2})"},
    {"str_to_map", "text", "map<string,string>!", "spark_str_to_map({0}, ',', ':')"},
    {"str_to_map", "text regex", "map<string,string>!", "spark_str_to_map({0}, {1}, ':')"},
    {"str_to_map", "text regex regex", "map<string,string>!", "spark_str_to_map({0}, {1}, {2})"},

    // Dates and times
    {"to_date try_to_date", "time", "date", "spark_date({0}, true)"},
    {"to_date", "time input_format", "date!", "spark_date(spark_to_time({0}, {1}, true), true)"},
    {"try_to_date", "time input_format", "date", "spark_date(spark_parse_time({0}, {1}, true), true)"},
    {"to_timestamp try_to_timestamp", "time_or_seconds", "timestamp", "spark_timestamp({0}, true)"},
    {"to_timestamp", "time input_format", "timestamp!", "spark_to_time({0}, {1}, true)"},
    {"try_to_timestamp", "time input_format", "timestamp", "spark_parse_time({0}, {1}, true)"},
    {"date_format", "timestamp output_format", "string", "spark_date_format({0}, {1})"},
    {"from_unixtime", "long", "string!", "spark_date_format(spark_from_units({0}, 1000000), 'yyyy-MM-dd HH:mm:ss')"},
    {"from_unixtime", "long output_format", "string!", "spark_date_format(spark_from_units({0}, 1000000), {1})"},
    {"unix_timestamp", "", "long", "spark_to_units(spark_timestamp(now(), false), 1000000)"},
    {"unix_timestamp to_unix_timestamp", "time", "long!", "spark_unix_timestamp(spark_parse_time({0}, 'yyyy-MM-dd HH:mm:ss', false))"},
    {"unix_timestamp to_unix_timestamp", "time input_format", "long!", "spark_unix_timestamp(spark_parse_time({0}, {1}, false))"},
    {"timestamp_seconds", "seconds", "timestamp!", "spark_timestamp({0}, false)"},
    {"timestamp_millis", "whole", "timestamp!", "spark_from_units({0}, 1000)"},
    {"timestamp_micros", "whole", "timestamp!", "spark_from_units({0}, 1)"},
    {"unix_seconds", "instant", "long", "spark_to_units({0}, 1000000)"},
    {"unix_millis", "instant", "long", "spark_to_units({0}, 1000)"},
    {"unix_micros", "instant", "long", "spark_to_units({0}, 1)"},
    {"from_utc_timestamp", "timestamp zone", "timestamp", "spark_from_utc({0}, {1})"},
    {"to_utc_timestamp", "timestamp zone", "timestamp", "spark_to_utc({0}, {1})"},
    {"current_date", "", "date", "spark_date(now(), false)"},
    {"current_timestamp now", "", "timestamp_utc", "now()"},
    {"make_date", "int int int", "date!", "make_date({0}, {1}, {2})"},
    {"datediff date_diff", "date date", "int", "CAST({0} - {1} AS INT)"},
    {"date_add dateadd", "date days", "date!", "({0} + {1})"},
    {"date_sub", "date days", "date!", "({0} - {1})"},
    {"add_months", "date int", "date!", "spark_add_months({0}, {1})"},
    {"months_between", "timestamp timestamp", "double", "spark_months_between({0}, {1})"},
    {"timestampadd", "step long timestamp", "timestamp!", "spark_timestamp_add({0}, {1}, {2})"},
    {"timestampdiff", "step timestamp timestamp", "long", "spark_timestamp_diff({0}, {1}, {2})"},
    {"next_day", "date weekday", "date", "spark_next_day({0}, {1})"},
    {"last_day", "date", "date", "last_day({0})"},
    {"trunc", "date period", "date", "spark_trunc({0}, {1})"},
    {"date_trunc", "unit timestamp", "timestamp", "spark_date_trunc({0}, {1})"},
    {"year", "date", "int", "CAST(year({0}) AS INT)"},
    {"quarter", "date", "int", "CAST(quarter({0}) AS INT)"},
    {"month", "date", "int", "CAST(month({0}) AS INT)"},
    {"weekofyear", "date", "int", "CAST(week({0}) AS INT)"},
    {"day dayofmonth", "date", "int", "CAST(day({0}) AS INT)"},
    {"dayofyear", "date", "int", "CAST(dayofyear({0}) AS INT)"},
    {"hour", "timestamp", "int", "CAST(hour(spark_wall_clock({0})) AS INT)"},
    {"minute", "timestamp", "int", "CAST(minute(spark_wall_clock({0})) AS INT)"},
    {"second", "timestamp", "int", "CAST(second(spark_wall_clock({0})) AS INT)"},

    // Arrays, maps and structs
    built("array", "", build_array),
    built("array", "any ...", build_array),
    built("map", "any any ...", build_map),
    built("named_struct", "any any ...", build_struct),
    built("size cardinality array_size", "any", build_size),
    built("element_at try_element_at get", "any any", build_element_at),
    built("array_contains", "any any", build_array_contains),
    built("array_min array_max sort_array array_distinct", "any", build_of_array),
    {"array_join", "strings string", "string", "spark_join({0}, {1})"},
    built("map_keys map_values", "any", build_of_map),
    built("map_contains_key", "any any", build_of_map),
};
// clang-format on

std::vector<std::string_view> words_of(std::string_view text) {
  return text.empty() ? std::vector<std::string_view>() : split(text, " ");
}

}  // namespace

bool Function::takes(std::size_t arguments) const {
  const std::size_t listed = words_of(parameters).size();
  return parameters.ends_with("...") ? arguments + 1 >= listed : arguments == listed;
}

std::string_view Function::parameter(std::size_t place) const {
  const auto kinds = words_of(parameters);
  return kinds[std::min(place, kinds.size() - (kinds.back() == "..." ? 2 : 1))];
}

std::string Function::sql_for(std::span<const std::string> arguments) const {
  fmt::dynamic_format_arg_store<fmt::format_context> store;
  for (const std::string& argument : arguments) store.push_back(argument);
  store.push_back(fmt::arg("all_joined", fmt::to_string(fmt::join(arguments, " || "))));
  return fmt::vformat(sql, store);
}

const Function* find_function(std::string_view name, std::size_t arguments) {
  for (const auto table :
       {std::span<const Function>(kOperators), std::span<const Function>(kFunctions)}) {
    for (const Function& function : table) {
      if (is_among(name, function.names) && function.takes(arguments)) return &function;
    }
  }
  return nullptr;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const Function& function : kFunctions) {
    for (const std::string_view name : words_of(function.names)) names.emplace_back(name);
  }
  return names;
}

std::string ways_to_call(std::string_view name) {
  std::vector<std::string> ways;
  for (const Function& function : kFunctions) {
    if (!is_among(name, function.names)) continue;
    ways.push_back(fmt::format("{}({})", name, fmt::join(words_of(function.parameters), ", ")));
  }
  return fmt::to_string(fmt::join(ways, " or "));
}

}  // namespace cleave::sql::spark
