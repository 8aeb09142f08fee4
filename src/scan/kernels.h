#pragma once

// What scan_kernel.cc builds once for each instruction set. Only field_scanner.cc calls these.

#include <cstddef>
#include <string_view>

#include "scan/field_scanner.h"

namespace cleave::kernels {

/// May leave the fields of an unfinished record at the end of `index`, which has room for one
/// field and one record per byte, and 64 more.
void index_fields(const ScanPlan& plan, std::string_view padded, std::size_t begin,
                  FieldIndex& index);

/// Requires: the quote is at most one byte.
void unescape_cells(const ScanPlan& plan, Cells& cells);

std::size_t count_byte(std::string_view text, char byte);

}  // namespace cleave::kernels
