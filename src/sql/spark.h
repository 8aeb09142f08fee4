#pragma once

#include <string>
#include <string_view>

#include "sql/database.h"

namespace cleave::sql {

/// Defines `to_date`, `to_timestamp` and the other functions that behave as Spark's do.
void define_spark_functions(Connection& connection);

/// Defines a function that casts to the integer `type` by dropping the fraction, and names it.
std::string truncating_cast(Connection& connection, std::string_view type, bool is_try);

/// A replacement as RE2 spells it. `$1` and `\1` are a group; `\$` and `\\` are those characters.
std::string as_re2_rewrite(std::string_view replacement);

}  // namespace cleave::sql
