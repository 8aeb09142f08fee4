#pragma once

#include "formats/delimited/sniff/trial.h"

namespace cleave::sniffing {

/// Whether some of a long delimiter more likely belongs to the values, as in `1|$5`, `1|-|x` and
/// `1,,x`. The trial must have split a row.
bool swallows_values(const Trial& trial);

}  // namespace cleave::sniffing
