#pragma once

#include <string>

#include "formats/plan.h"

namespace cleave {

/// What files must have in common to share a decimal mark or a date order: `json`, `log`, their
/// delimiter in hexadecimal, or `none` for a single column, whose delimiter is only a guess. Tables
/// store these names.
std::string dialect_name(const Layout& layout, const Options& options);

/// Fills `plan.groups`, in the order of the inputs, and sets each shape's `group`.
void group_by_dialect(Plan& plan);

}  // namespace cleave
