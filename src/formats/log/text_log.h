#pragma once

#include "formats/format.h"

namespace cleave {

/// Logs written as text, in the layout of `--layout` or else the one that their start shows.
Candidate text_log_format(const Options& options);

}  // namespace cleave
