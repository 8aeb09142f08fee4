#pragma once

#include <span>
#include <string>
#include <string_view>

#include "contract/checks/totals.h"

namespace cleave {

/// A `trailer.pattern` for lines like `line`, which starts with a trailer's mark. It has a named
/// group for each number that `totals` bear out, and lets the other fields vary. `delimiter` and
/// `columns` are those of the records.
std::string draft_trailer_pattern(std::string_view line, const std::string& delimiter,
                                  std::span<const std::string> columns, const Totals& totals);

}  // namespace cleave
