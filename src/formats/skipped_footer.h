#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/layout.h"

namespace cleave {

/// What `--skip-footer` left out of one input.
struct SkippedFooter {
  std::uint64_t begin = 0;         ///< Its offset in the text.
  std::vector<std::string> lines;  ///< From the top, without blank lines and without line breaks.
  bool ends_in_line_break = true;
  std::string above;  ///< The last few kilobytes before it, which may start within a line.
  Layout layout;      ///< Of the rest of the input.
};

}  // namespace cleave
