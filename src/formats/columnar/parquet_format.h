#pragma once

#include "formats/format.h"

namespace cleave {

/// Parquet, which is known by its first bytes, whatever the file is called.
Candidate parquet_format(const Options& options);

}  // namespace cleave
