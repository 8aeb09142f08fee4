#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/skipped_footer.h"

namespace cleave {

using Fields = std::vector<std::string>;

/// The last lines of records above `footer`, in their order.
std::vector<std::string_view> lines_above(const SkippedFooter& footer);

/// The values of those lines above `footer` that have a field for each column.
std::vector<Fields> records_above(const SkippedFooter& footer);

}  // namespace cleave
