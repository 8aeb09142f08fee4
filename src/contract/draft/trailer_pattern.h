#pragma once

#include <span>
#include <string>
#include <string_view>

#include "contract/checks/totals.h"

namespace cleave {

/// A `trailer.pattern` for lines like `line`, which starts with a mark such as `T`. Each number
/// that agrees with `totals` gets a named group, and the other fields may vary. `delimiter` and
/// `columns` are those of the records.
std::string draft_trailer_pattern(std::string_view line, const std::string& delimiter,
                                  std::span<const std::string> columns, const Totals& totals);

}  // namespace cleave
