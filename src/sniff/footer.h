#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/layout.h"
#include "io/text.h"

namespace cleave::sniffing {

/// The lines at the bottom of a text that do not look like its records.
struct Footer {
  std::uint64_t lines = 0;  ///< Not counting blank ones, as `--skip-footer` does not.
  std::string first_line;
  bool is_total = false;     ///< The first has the table's width, so only its label gives it away.
  bool has_trailer = false;  ///< The last is a trailer record, such as `T|3|450.00`.
};

/// Whether `text` starts as footers do and values hardly do: `Total`, `EOF`, `(3 rows)`,
/// `Generated`.
bool is_footer_label(std::string_view text);

/// Looks at the last few lines before `end`. Finds none where the end is costly to reach.
Footer find_footer(Text& text, std::uint64_t end, const Layout& layout, bool has_header_record);

}  // namespace cleave::sniffing
