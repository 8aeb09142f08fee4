#pragma once

#include "formats/format.h"

namespace cleave {

/// `--from framed`: each field is a length and that many bytes, which may end in a marker.
Candidate framed_format(const Options& options);

}  // namespace cleave
