#pragma once

#include <string>
#include <string_view>

#include "core/strings.h"

namespace cleave::sql {

inline std::string identifier(std::string_view name) { return enclosed(name, '"'); }
inline std::string literal(std::string_view text) { return enclosed(text, '\''); }

}  // namespace cleave::sql
