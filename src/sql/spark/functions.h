#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/spark/builders.h"

namespace cleave::sql::spark {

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

/// Whether `name` is one of `names`, which have spaces between them.
bool is_among(std::string_view name, std::string_view names);

}  // namespace cleave::sql::spark
