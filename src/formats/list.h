#pragma once

#include "formats/format.h"

namespace cleave {

/// The formats that `options` allow, at least one. Throws a usage error for options at odds.
Formats formats_for(const Options& options);

}  // namespace cleave
