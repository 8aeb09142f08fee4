#pragma once

#include <string>
#include <string_view>

namespace cleave::sql {

/// `text` between two `mark`s, with those inside it doubled.
inline std::string enclosed(std::string_view text, char mark) {
  std::string out(1, mark);
  for (const char c : text) out.append(c == mark ? 2 : 1, c);
  return out + mark;
}

inline std::string identifier(std::string_view name) { return enclosed(name, '"'); }
inline std::string literal(std::string_view text) { return enclosed(text, '\''); }

}  // namespace cleave::sql
