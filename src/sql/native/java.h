#pragma once

// Spellings that Spark takes from Java.

#include <string>
#include <string_view>

namespace cleave::sql::native {

/// As `Double.toString` and `Float.toString`: `1.0`, `1.0E7`, `NaN`.
template <typename Real>
std::string java_text(Real value);

/// As `String.trim`, which drops spaces and control characters.
constexpr std::string_view java_trim(std::string_view text) {
  const auto is_space = [](unsigned char c) { return c <= ' '; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace cleave::sql::native
