#pragma once

// What a contract may not say, and the spelling to use. Each function throws a usage error, or
// returns if it has no objection.

#include <string_view>

#include "sql/spark/parser.h"

namespace cleave::sql::spark {

/// For a keyword or symbol that only other SQL has, or that means something else there.
void refuse_foreign_syntax(std::string_view word);

void refuse_unknown_function(std::string_view name);

/// For a wrong number of arguments, and for a call that Spark and DuckDB read differently.
void refuse_wrong_call(const Node& call);

}  // namespace cleave::sql::spark
