#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/spark/value.h"

namespace cleave::sql::spark {

struct Call {
  const Caster& caster;
  std::string_view name;
  Values arguments;  ///< Already of the types that functions.cc asks for.
};

/// Makes the SQL of a function whose SQL or result depends on the types of its arguments.
using Builder = Value(Call& call);

// arithmetic.cc
Builder build_arithmetic, build_try_divide, build_bitwise, build_signed, build_round, build_floor;
Builder build_hash, build_random;

// logic.cc
Builder build_logic, build_comparison, build_between, build_in, build_like;
Builder build_case, build_case_of, build_nvl2, build_coalesce, build_nullif, build_try;

// collections.cc
Builder build_array, build_map, build_struct, build_subscript, build_element_at, build_size;
Builder build_array_contains, build_of_array, build_of_map, build_concat_ws;

/// Whether the array `list` has `item`, or null if it might be one of the array's nulls.
std::string membership(const std::string& list, const std::string& item);

/// SQL that gives null for the rows on which `sql` fails.
std::string null_on_error(std::string_view sql);

/// One way to call one of Spark's functions or operators.
struct Function {
  std::string_view names;       ///< With spaces between them.
  std::string_view parameters;  ///< Their kinds, as in parameters.cc. `...` repeats the last.
  std::string_view result;      ///< Its type, and `!` if a row can fail. Empty with a builder.
  std::string_view sql;         ///< DuckDB's, with `{0}` for the first argument.
  Builder* builder = nullptr;

  [[nodiscard]] bool takes(std::size_t arguments) const;

  /// The kind of the argument at `place`.
  [[nodiscard]] std::string_view parameter(std::size_t place) const;

  /// `sql` with these arguments in it.
  [[nodiscard]] std::string sql_for(std::span<const std::string> arguments) const;
};

/// Null if no function of that name takes as many arguments.
const Function* find_function(std::string_view name, std::size_t arguments);

/// The names that are written before a bracket.
std::vector<std::string> function_names();

/// "substr(string, int) or substr(string, int, int)"
std::string ways_to_call(std::string_view name);

// parameters.cc

/// Applies Spark's implicit cast to the argument of `call` at `place`, for a parameter of that
/// `kind`. Refuses any other type, and a literal that is an invalid pattern, format or zone.
void fit_argument(Call& call, std::size_t place, std::string_view kind);

/// The same cast for `sql` whose type is not known, as in `cleave sql`.
std::string untyped_argument(std::string_view sql, std::string_view kind);

}  // namespace cleave::sql::spark
