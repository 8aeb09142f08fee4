#pragma once

#include "formats/report.h"

namespace cleave::sniffing {

/// Describes delimited text. Damage, ambiguity and a wrong encoding are reported, not refused.
SniffReport survey(Input& input, const Options& options, const Control* control);

}  // namespace cleave::sniffing
