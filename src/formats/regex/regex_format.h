#pragma once

#include "formats/format.h"

namespace cleave {

/// `--regex`: a line is a record if all of it matches, and the pattern's groups are its fields.
Candidate regex_format(const Options& options);

}  // namespace cleave
