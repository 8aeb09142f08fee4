#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/options.h"
#include "read/skipped_footer.h"

namespace cleave {

using Fields = std::vector<std::string>;

/// The last lines of records above `footer`, in their order.
std::vector<std::string_view> lines_above(const SkippedFooter& footer);

/// The values of one line of delimited text, or of one with fixed widths or a pattern. There are
/// none if it cannot be split. A quote that is still open at its end is taken as closed.
Fields fields_of(std::string_view line, const Layout& layout, const Options& options);

/// The values of those lines above `footer` that have a field for each column.
std::vector<Fields> records_above(const SkippedFooter& footer, const Options& options);

}  // namespace cleave
