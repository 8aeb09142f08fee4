#pragma once

#include "formats/delimited/sniff/delimiter.h"

namespace cleave::sniffing {

/// Finds the record end, delimiter, quote and escape of the text in `window`.
Choice search_dialect(Window window, const Hints& hints);

}  // namespace cleave::sniffing
