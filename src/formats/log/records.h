#pragma once

#include <memory>

#include "formats/front_end.h"
#include "formats/log/grammar.h"

namespace cleave {

/// Reads records that are a first line and the lines that continue it.
std::unique_ptr<FrontEnd> make_log_front_end(LogGrammar grammar, const Dialect& dialect);

}  // namespace cleave
