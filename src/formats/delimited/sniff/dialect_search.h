#pragma once

#include <string>
#include <vector>

#include "formats/delimited/sniff/trial.h"

namespace cleave::sniffing {

struct Choice {
  Trial best;
  std::vector<Trial> rivals;  ///< Other delimiters that make a table, likeliest first.
  bool cut_short = false;     ///< The sample ends too soon to judge some delimiter.
};

/// Finds the record end, delimiter, quote and escape of the text in `window`.
Choice search_dialect(Window window, const Hints& hints);

/// delimiter.cc: chooses the delimiter, quote and escape for records that end with `record_end`. If
/// nothing makes a table of the sample, it has one column, and the delimiter is a comma.
Choice choose_delimiter(Window window, const std::string& record_end, Effort effort,
                        const Hints& hints);

}  // namespace cleave::sniffing
