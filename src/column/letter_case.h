#pragma once

#include <string>
#include <string_view>

namespace cleave {

/// A key for comparing names as Spark and Delta do, which ignore the case of letters in any script.
/// It is not meant to be shown.
std::string caseless(std::string_view name);

}  // namespace cleave
