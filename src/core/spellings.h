#pragma once

#include <map>
#include <string>

namespace cleave {

/// How a feed writes what can be written in two ways: decimal marks, date orders and its quote. A
/// table stores these as they are, so that a later load reads the same text in the same way.
using Spellings = std::map<std::string, std::string>;

}  // namespace cleave
