#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sql/database.h"

namespace cleave::sql {

/// Gives the name of the view that stands for `path`, or for `function('path')` in a FROM clause.
/// An empty name leaves it to DuckDB.
using FindView = std::function<std::string(const std::string& function, const std::string& path)>;

/// One query that only reads, with the functions that docs/expressions.md adds to DuckDB's. Throws
/// a usage error for any other text.
std::string translate_query(Connection& connection, std::string_view text, const FindView& find);

/// A replacement as RE2 spells it. `$1` and `\1` are a group; `\$` and `\\` are those characters.
std::string as_re2_rewrite(std::string_view replacement);

}  // namespace cleave::sql
