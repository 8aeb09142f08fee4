#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c + 32) : c; }
constexpr bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }
constexpr bool is_alnum(char c) { return is_digit(c) || is_letter(c); }

/// Whether `byte` is a UTF-8 continuation byte.
constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/// Drops spaces and tabs from both ends.
constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// These two fold ASCII letters only.
std::string lower_case(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);

std::size_t count_characters(std::string_view utf8);
bool is_utf8(std::string_view bytes);
std::vector<std::string_view> split(std::string_view text, std::string_view separator);

/// `text` between two `mark`s, with those inside it doubled.
std::string enclosed(std::string_view text, char mark);

/// Reads the `\t \r \n \xNN` of an option's value. Any other backslash is itself.
std::string unescape_option(std::string_view text);

/// `bytes` made safe for a terminal, with control and invalid bytes spelled as `\t \r \n \xNN`,
/// and cut with an ellipsis after `most` characters.
std::string visible(std::string_view bytes, std::size_t most = SIZE_MAX);

/// Like `visible`, but keeps line feeds.
std::string visible_lines(std::string_view text);

/// Writes the JSON escape for a quote, a backslash or a control byte, and returns its end.
inline char* put_json_escape(char* out, char byte) {
  const char letter = byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte == '\t' ? 't' : byte;
  out[0] = '\\';
  out[1] = letter;
  if (letter >= ' ') return out + 2;
  std::string_view(byte < 16 ? "u000" : "u001").copy(out + 1, 4);
  out[5] = "0123456789abcdef"[byte % 16];
  return out + 6;
}
inline constexpr std::size_t kLongestJsonEscape = 6;

/// Appends `utf8` as a JSON string, with its quotes.
void append_json_string(std::string& out, std::string_view utf8);

/// "12,000"
std::string grouped(std::uint64_t count);

/// "1.5 MB"
std::string size_text(std::uint64_t bytes);

/// "12.5%". A share that is only close to 0 or 1 is never rounded to 0% or 100%.
std::string percent_text(double share);

/// "1 row", "12,000 rows".
std::string counted(std::uint64_t count, std::string_view noun);

/// The candidate with the least edit distance from `word`. Empty if there are no candidates.
std::string nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace cleave
