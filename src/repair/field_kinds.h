#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "column/infer.h"
#include "scan/reference.h"

namespace cleave {

/// Tests whether a text is a valid value of a typed column. A text column has no test: it takes
/// anything, so only it can hold a stray delimiter or line break.
using FieldTest = std::function<bool(std::string_view)>;

/// Guesses the kind of each column from `sample`, which starts at a record. Records with the right
/// number of fields decide. If there is none, one column is assumed to hold the surplus delimiters:
/// fields before it are counted from the record's start, and those after it from its end.
std::vector<ValueKind> guess_kinds(const ReferenceScanner& scanner, std::string_view sample,
                                   bool at_end, std::size_t columns);

}  // namespace cleave
