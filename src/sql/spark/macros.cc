#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "sql/quote.h"
#include "sql/spark/functions.h"
#include "sql/spark/translate.h"

namespace cleave::sql::spark {
namespace {

// The functions that `cleave sql` defines with the same SQL as contracts. DuckDB lacks them, or has
// them only for other arguments.
constexpr std::string_view kAddedToQueries =
    "isnull isnotnull signum initcap substring_index btrim locate startswith "
    "endswith sha sha2 crc32 get_json_object rlike regexp regexp_like str_to_map to_date "
    "try_to_date to_timestamp try_to_timestamp date_format from_unixtime unix_timestamp "
    "to_unix_timestamp timestamp_seconds timestamp_millis timestamp_micros unix_seconds "
    "unix_millis unix_micros from_utc_timestamp to_utc_timestamp datediff date_diff date_add "
    "dateadd date_sub add_months months_between trunc array_join next_day find_in_set "
    "regexp_count regexp_substr";

// A macro of one of these names would hide the forms that DuckDB has.
constexpr std::string_view kAlsoInDuckDb = "datediff date_diff date_add date_sub trunc";

constexpr std::size_t kMostArguments = 3;

// Contracts build most of these from their arguments' types, which a macro does not know.
// clang-format off
constexpr Function kUntyped[] = {
    {"to_date", "time input_format", "", "spark_date(spark_read_time({0}, {1}, true), true)"},
    {"to_timestamp", "time input_format", "", "spark_read_time({0}, {1}, true)"},
    {"rand", "", "", "random()"},
    {"nvl", "any any", "", "coalesce({0}, {1})"},
    {"nvl2", "any any any", "", "CASE WHEN {0} IS NOT NULL THEN {1} ELSE {2} END"},
    {"pmod", "any any", "", "CASE WHEN {0} % {1} < 0 AND {1} > 0 THEN {0} % {1} + {1} ELSE {0} % {1} END"},
    {"try_divide", "any any", "", "({0} / nullif({1}, 0))"},
    {"size array_size", "any", "", "spark_size({0})"},
    {"element_at try_element_at", "any any", "", "{0}[{1}]"},
    {"get", "any int", "", "{0}[CASE WHEN {1} >= 0 THEN {1} + 1 END]"},
    {"map_contains_key", "any any", "", "map_contains({0}, {1})"},
    {"array_min", "any", "", "list_min({0})"},
    {"array_max", "any", "", "list_max({0})"},
    {"sort_array", "any", "", "list_sort({0}, 'ASC', 'NULLS FIRST')"},
};
// clang-format on

const Function* find_macro(std::string_view name, std::size_t arguments) {
  for (const Function& function : kUntyped) {
    if (is_among(name, function.names) && function.takes(arguments)) return &function;
  }
  return is_among(name, kAddedToQueries) ? find_function(name, arguments) : nullptr;
}

// "(argument_0) AS ..."
std::string overload_of(const Function& function, std::size_t arguments) {
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (std::size_t place = 0; place < arguments; ++place) {
    names.push_back(fmt::format("argument_{}", place));
    values.push_back(untyped_argument(names.back(), function.parameter(place)));
  }
  return fmt::format("({}) AS {}", fmt::join(names, ", "), function.sql_for(values));
}

}  // namespace

std::string define_macro(Connection& connection, std::string_view name, std::size_t arguments) {
  if (find_macro(name, arguments) == nullptr) return "";
  std::vector<std::string> overloads;
  for (std::size_t count = 0; count <= kMostArguments; ++count) {
    if (const Function* function = find_macro(name, count)) {
      overloads.push_back(overload_of(*function, count));
    }
  }
  // A macro's name appears in the name of the result's column, so use the function's own name
  // unless that would hide DuckDB's.
  std::string macro = fmt::format("{}{}", name, is_among(name, kAlsoInDuckDb) ? "_spark" : "");
  connection.execute(fmt::format("CREATE MACRO IF NOT EXISTS {}{}", identifier(macro),
                                 fmt::join(overloads, ", ")));
  return macro;
}

}  // namespace cleave::sql::spark
