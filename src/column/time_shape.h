#pragma once

#include <optional>
#include <string_view>

#include "column/kernels.h"
#include "column/reading.h"

namespace cleave {

/// The fixed-width layout of `text`, by which a kernel converts all times that look like it.
/// Requires: `reading` holds `text`. A time with a month name or AM has no such layout.
std::optional<kernels::TimeShape> shape_of(const Reading& reading, std::string_view text);

}  // namespace cleave
