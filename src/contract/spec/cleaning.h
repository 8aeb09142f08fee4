#pragma once

#include <memory>
#include <string>

#include "column/cleaner.h"
#include "core/setting.h"

namespace cleave {

/// Applies a column's `cleaning_rules` in order. Throws a usage error if one is wrong.
std::shared_ptr<const Cleaner> make_cleaner(const Setting& rules);

/// The rules in words, for a report: "trim, replace '\s+' with ' '".
std::string describe_cleaning(const Setting& rules);

}  // namespace cleave
