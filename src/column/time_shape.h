#pragma once

#include <optional>
#include <string_view>

#include "column/kernels.h"
#include "column/reading.h"

namespace cleave {

/// The fixed spelling of `text`, which `reading` holds, for a kernel to convert its like. There is
/// none for text with month names or the like.
std::optional<kernels::TimeShape> shape_of(const Reading& reading, std::string_view text);

}  // namespace cleave
