#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>

namespace cleave {

/// One value of any type as text, spelled as in CSV but never quoted. Arrays, maps and structs are
/// spelled as JSON. A null is empty. Text comes as it is: pass it through `visible` for a terminal.
std::string value_text(const arrow::Array& array, std::int64_t row);

}  // namespace cleave
