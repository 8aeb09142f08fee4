#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "column/infer.h"
#include "scan/reference.h"

namespace cleave {

/// Whether some text can be a field of a typed column. Empty for a text column, which takes
/// anything, and so can hold a stray delimiter or line break.
using FieldTest = std::function<bool(std::string_view)>;

/// The kind of each of `columns` columns in `sample`, which starts at a record. Records with the
/// right number of fields decide. If there is none, fields are counted from the start or the end
/// of a record, on either side of the column that likeliest has the surplus.
std::vector<ValueKind> guess_kinds(const ReferenceScanner& scanner, std::string_view sample,
                                   bool at_end, std::size_t columns);

}  // namespace cleave
