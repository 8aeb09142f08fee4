#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "sql/database.h"

namespace cleave::sql::spark {

/// If `cleave sql` adds Spark's function of this name and number of arguments to DuckDB's, defines
/// it as a macro and gives the macro's name. Else gives nothing.
std::string define_macro(Connection& connection, std::string_view name, std::size_t arguments);

}  // namespace cleave::sql::spark
