#pragma once

#include <string>
#include <vector>

#include "sql/database.h"

namespace cleave::sql {

/// Gives the query `probe`, which selects from one table, the conditions that `query` puts on
/// `columns` of `view` and on nothing else. A row of the view that fails them has no effect on the
/// result. Empty if there are none, or unless one SELECT is the view's only use and has it alone in
/// its FROM.
std::string with_conditions_of(Connection& connection, const std::string& probe,
                               const std::string& query, const std::string& view,
                               const std::vector<std::string>& columns);

}  // namespace cleave::sql
