#pragma once

#include <string>
#include <string_view>

#include "sql/spark/builders.h"

namespace cleave::sql::spark {

/// Casts the argument of `call` at `place` to a parameter of that `kind`, as Spark does unasked.
/// Refuses another type, and a literal that is no such pattern, format or zone.
void fit_argument(Call& call, std::size_t place, std::string_view kind);

/// The same cast for `sql` whose type is not known, as in `cleave sql`.
std::string untyped_argument(std::string_view sql, std::string_view kind);

}  // namespace cleave::sql::spark
