#pragma once

#include <string>

#include "core/control.h"
#include "core/options.h"

namespace cleave {

/// A contract that loads what is at `location` as it is. It reads all of the input, so that the
/// types hold for every row.
std::string draft_contract(const std::string& location, Options options, Control* control);

}  // namespace cleave
