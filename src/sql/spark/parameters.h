#pragma once

#include <string>
#include <string_view>

#include "sql/spark/builders.h"

namespace cleave::sql::spark {

/// Applies Spark's implicit cast to the argument of `call` at `place`, for a parameter of that
/// `kind`. Refuses any other type, and a literal that is an invalid pattern, format or zone.
void fit_argument(Call& call, std::size_t place, std::string_view kind);

/// The same cast for `sql` whose type is not known, as in `cleave sql`.
std::string untyped_argument(std::string_view sql, std::string_view kind);

}  // namespace cleave::sql::spark
