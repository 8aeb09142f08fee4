#pragma once

#include <string>
#include <string_view>

namespace cleave {

/// Text that is equal for two names just if Spark and Delta take them for one column, which they do
/// when the names differ only in the case of letters, in any script. It is not fit to be shown.
std::string caseless(std::string_view name);

}  // namespace cleave
