#pragma once

#include "formats/format.h"

namespace cleave {

/// Text with any delimiter. It takes every input that no other format does.
Candidate delimited_format(const Options& options);

}  // namespace cleave
