#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "sql/database.h"

namespace cleave::sql {

/// A user's expression in a form that is safe to put inside a query, and that means what it does
/// in Spark where docs/sql.md says so. Throws a usage error unless `text` is one expression.
/// As in Spark, one of `columns` needs no quotes where it is also a keyword.
std::string translate_expression(Connection& connection, std::string_view text,
                                 std::span<const std::string> columns);

/// Gives the name of the view that stands for `path`, or for `function('path')` in a FROM clause.
/// An empty name leaves it to DuckDB.
using FindView = std::function<std::string(const std::string& function, const std::string& path)>;

/// The same for one query that only reads.
std::string translate_query(Connection& connection, std::string_view text, const FindView& find);

}  // namespace cleave::sql
