#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "core/contains.h"
#include "core/strings.h"

/// What the pieces of a log line look like.
namespace cleave::log_words {

constexpr bool is_key_byte(char c) { return is_alnum(c) || c == '_' || c == '.' || c == '-'; }
constexpr bool is_key_text(std::string_view text) { return std::ranges::all_of(text, is_key_byte); }
constexpr bool is_letters(std::string_view text) { return std::ranges::all_of(text, is_letter); }
constexpr bool is_capitals(std::string_view text) { return std::ranges::all_of(text, is_upper); }
constexpr bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

/// The full-width marks that Chinese and Japanese logs put between fields, each of three bytes.
inline constexpr std::size_t kWideMarkBytes = 3;
constexpr bool starts_with_wide_mark(std::string_view text, std::string_view marks = "【】，：｜") {
  return text.size() >= kWideMarkBytes && !continues_character(text[0]) &&
         marks.find(text.substr(0, kWideMarkBytes)) != std::string_view::npos;
}

/// The mark that closes a bracket, or 0 if `opener` is none.
constexpr char closer_of(char opener) {
  return opener == '['   ? ']'
         : opener == '(' ? ')'
         : opener == '{' ? '}'
         : opener == '<' ? '>'
                         : '\0';
}

/// Where the first `one` or `other` from `at` on stands, or the size of `text`.
inline std::size_t find_either(std::string_view text, std::size_t at, char one, char other) {
  // Fields are too short to gain from calling a kernel, and every CPU has vectors of this size.
  using Sixteen = char __attribute__((vector_size(16)));
  static_assert(std::endian::native == std::endian::little);
  for (; at + sizeof(Sixteen) <= text.size(); at += sizeof(Sixteen)) {
    Sixteen bytes;
    std::memcpy(&bytes, text.data() + at, sizeof bytes);
    const auto hits =
        std::bit_cast<std::array<std::uint64_t, 2>>((bytes == one) | (bytes == other));
    if ((hits[0] | hits[1]) == 0) continue;
    return at + (std::countr_zero(hits[0]) + (hits[0] == 0 ? std::countr_zero(hits[1]) : 0)) / 8;
  }
  while (at < text.size() && text[at] != one && text[at] != other) ++at;
  return std::min(at, text.size());
}

/// Where the bracket or quote that is open at `at` ends with `closer`, or the size of `text`.
std::size_t find_closer(std::string_view text, std::size_t at, char closer);

/// Such as a UUID, hex digits or `req-42`.
bool is_trace_id(std::string_view text);

/// The trace id in such as `shop,4bf92f3577b34da6,00f067aa0ba902b7`, or nothing.
std::string_view find_trace_id(std::string_view context);

/// `text` without a terminal's colour codes. If it had any, the result is stored in `scratch`.
std::string_view without_colours(std::string_view text, std::string& scratch);

/// A level such as `NOTE` or `LOG`, which is just as often an ordinary word. Otherwise nothing.
std::string_view rare_level(std::string_view word);

/// A loose search also takes a capital letter, a rare level in brackets, and any word in capitals
/// before a colon.
enum class LevelSearch : std::uint8_t { kStrict, kLoose };

/// The first level that is a word of its own in `text`, as a view into it. Empty if there is none.
std::string_view find_level(std::string_view text, LevelSearch search = LevelSearch::kStrict);

struct Pair {
  std::string_view key;    ///< Empty for a word that is no pair.
  std::string_view value;  ///< Without its quotes.
  std::string_view text;   ///< All of it.
  bool is_quoted = false;
};

/// Removes the first `key=value`, or else the first word, from `text`.
Pair take_pair(std::string_view& text);

/// Whether `text` starts with `key=`.
bool starts_with_pair(std::string_view text);

/// Undoes the escapes of a quoted value. If it had any, the result is stored in `scratch`.
std::string_view unescaped(std::string_view value, std::string& scratch);

/// The two sides of a pair in free text, whose `=` or `:` stands at `mark`. Either may be empty.
std::string_view key_before(std::string_view text, std::size_t mark);
std::string_view value_after(std::string_view text, std::size_t mark);

/// Whether `key` names a duration but not its unit.
bool is_duration_key(std::string_view key);

}  // namespace cleave::log_words
