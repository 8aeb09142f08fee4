#pragma once

#include <string_view>

namespace cleave::sniffing {

/// Whether `text` is plainly a unit of measure: `kg`, `°C`, `mg/l`, `[ms]`.
bool is_unit(std::string_view text);

/// Whether `text` is or ends with a word that names columns far more often than it fills them.
bool is_usual_name(std::string_view text);

}  // namespace cleave::sniffing
