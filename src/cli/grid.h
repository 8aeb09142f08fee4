#pragma once

#include <arrow/type_fwd.h>

namespace cleave::cli {

/// Prints names, types and all rows in aligned columns, with control bytes made visible. On a
/// terminal, long values are cut and columns that do not fit go into further blocks.
void print_grid(const arrow::Table& table);

}  // namespace cleave::cli
