#pragma once

#include <map>
#include <string>

namespace cleave {

/// The choices that settle a feed's ambiguous text: its decimal marks, date orders and quote. A
/// table stores them, so that a later load reads the same text in the same way.
using Spellings = std::map<std::string, std::string>;

}  // namespace cleave
