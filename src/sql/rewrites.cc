#include "sql/rewrites.h"

#include "core/strings.h"

namespace cleave::sql {

std::string as_re2_rewrite(std::string_view replacement) {
  std::string rewrite;
  for (std::size_t at = 0; at < replacement.size(); ++at) {
    const char c = replacement[at];
    const char next = at + 1 < replacement.size() ? replacement[at + 1] : '\0';
    if ((c == '$' || c == '\\') && is_digit(next)) {
      rewrite += '\\';
    } else if (c == '\\') {
      rewrite += next == '$' ? "$" : "\\\\";
      if (next == '$' || next == '\\') ++at;
    } else {
      rewrite += c;
    }
  }
  return rewrite;
}

}  // namespace cleave::sql
