#pragma once

#include <string>
#include <string_view>

namespace cleave::sql {

/// A replacement as RE2 spells it. `$1` and `\1` are a group; `\$` and `\\` are those characters.
std::string as_re2_rewrite(std::string_view replacement);

}  // namespace cleave::sql
