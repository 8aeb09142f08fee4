#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::sniffing {

/// How often a string occurs inside values. The more often, the more evidence it needs to count as
/// a delimiter.
enum class Rarity : std::uint8_t {
  kUsual,   ///< Holds a comma, semicolon, tab, pipe or control byte.
  kRare,    ///< `^`, `::`, `[SEP]`, a full-width comma: seldom in values.
  kCommon,  ///< Spaces, `:`, `#`, `@`: in values more often than between them.
};

constexpr bool is_control(char c) {
  return (static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' && c != '\r' &&
          c != '\x1b') ||
         c == '\x7f';
}

constexpr bool is_usual_delimiter(char c) {
  return c == ',' || c == ';' || c == '\t' || c == '|' || is_control(c);
}

/// Unlike `trim`, keeps tabs.
std::string_view without_spaces(std::string_view text);

Rarity rarity_of(std::string_view separator);

/// Whether it reads the same from both ends, with brackets turned round: `~|~`, `<|>`.
bool is_mirrored(std::string_view separator);

/// How often `part` stands in `text` without overlap.
std::size_t count_in(std::string_view text, std::string_view part);

/// The strings in `text` that might separate something: symbols, runs of symbols and marked
/// words, taken from a few of its lines. None holds a quote or a line break.
std::vector<std::string> find_candidates(std::string_view text, std::string_view line_break,
                                         std::string_view quote);

}  // namespace cleave::sniffing
