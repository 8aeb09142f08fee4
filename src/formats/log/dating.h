#pragma once

#include <cstdint>

#include "formats/plan.h"

namespace cleave {

/// Dates the timestamps of `layout` that have no year or date: by their order in all of `source`
/// before `end`, and by its name or age.
void date_text_log(Layout& layout, const Plan& plan, const Source& source, std::uint64_t end);

}  // namespace cleave
