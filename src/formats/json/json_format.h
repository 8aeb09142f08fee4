#pragma once

#include "formats/format.h"

namespace cleave {

/// JSON Lines, or an array of objects. The names of its fields come from the plan's outline.
Candidate json_format(const Options& options);

}  // namespace cleave
