#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/load_word.h"
#include "formats/front_end.h"
#include "formats/outline.h"

namespace simdjson::internal {
class dom_parser_implementation;
}

namespace cleave::json {

using value_kinds::Kind;
using enum Kind;

/// Points at the offset of a brace, bracket, comma or colon, or of the start of a scalar.
using Token = const std::uint32_t*;

constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

struct Scalar {
  FieldTree::Span cell;
  Kind kind = kNull;
};

/// JSON text as simdjson indexes it. Its parsers would round numbers and copy every string, so
/// values are checked here, and go to the column kernels as text. One per thread.
///
/// A method that meets invalid JSON calls `fail`, and returns null or false.
class Tokens {
 public:
  Tokens();
  ~Tokens();

  /// Starts on a padded text. Strings that had escapes are given offsets from its end on.
  void start(std::string_view text);

  /// Indexes the range from `begin` to `end`, where a line feed must stand, and returns its
  /// first token. Offsets then count from `begin`, and the last token is that line feed.
  Token index(std::size_t begin, std::size_t end);

  [[nodiscard]] char at(Token token) const { return text_[*token]; }
  [[nodiscard]] const char* text() const { return text_; }

  /// Where the scalar at `token` ends.
  [[nodiscard]] std::uint32_t end_of(Token token) const {
    std::uint32_t end = token[1];
    while (is_space(text_[end - 1])) [[unlikely]]
      --end;
    return end;
  }

  /// The cell for all text from `first` up to the brace or bracket `last`.
  [[nodiscard]] FieldTree::Span span(Token first, Token last) const {
    return {base_ + *first, *last + 1 - *first};
  }

  [[gnu::always_inline]] bool read_scalar(Token token, Scalar& scalar) {
    const std::uint32_t begin = *token;
    const char first = text_[begin];
    if (first == '"') {
      const std::uint32_t end = end_of(token);
      const std::uint32_t size = end - begin - 2;
      scalar = {{base_ + begin + 1, size == 0 ? Cells::kLiteral : size}, kString};
      return end <= next_escape_ || unescape(token, end, scalar.cell);
    }
    if (first == '\n') [[unlikely]]
      return fail(token, "a value") != nullptr;
    const std::uint32_t size = end_of(token) - begin;
    const std::uint64_t word = load_word(text_ + begin);
    scalar = {{base_ + begin, size}, kNumber};
    if (first <= '9') {
      if (is_plain_number(text_ + begin, size)) return true;
    } else if (size == 4 && static_cast<std::uint32_t>(word) == 0x6c6c'756e) {  // null
      scalar = {};
      return true;
    } else if (((size == 4) & (static_cast<std::uint32_t>(word) == 0x6575'7274)) |  // true
               ((size == 5) & ((word & 0xff'ffff'ffff) == 0x65'736c'6166))) {       // false
      scalar.kind = kBoolean;
      return true;
    }
    return is_number({text_ + begin, size}) || fail(token, "a value") != nullptr;
  }

  /// Checks the value at `token`, which lies `depth` deep, and returns the token after it.
  Token skip(Token token, std::size_t depth);

  /// Checks a key and its colon, and gives the key's cell.
  bool read_key(Token token, FieldTree::Span& cell);

  /// Lasts until the next string is read.
  [[nodiscard]] std::string_view view(FieldTree::Span cell) const {
    const std::size_t size = cell.size & ~Cells::kLiteral;
    return {cell.begin < all_.size() ? all_.data() + cell.begin
                                     : made_.data() + (cell.begin - all_.size()),
            size};
  }

  /// Gives a cell to text that is not in the input.
  FieldTree::Span make_cell(std::string_view text);

  /// All such text, to be put behind the input.
  [[nodiscard]] std::string_view made() const { return {made_.data(), made_size_}; }

  /// Makes it safe to read earlier tokens again.
  void rewind() { next_escape_ = 0; }

  /// Notes that `wanted` should have stood at `token`.
  Token fail(Token token, std::string_view wanted);
  Token fail_because(Token token, std::string reason);

  /// Why the record from `begin` to `end`, which count from the range, has failed.
  [[nodiscard]] std::string explain(std::uint32_t begin, std::uint32_t end) const;
  [[nodiscard]] bool ran_past(std::uint32_t end) const { return fault_at_ >= end; }

 private:
  static bool is_number(std::string_view text);

  /// Whether `text` is digits with at most a sign and a point: a quick part of `is_number`.
  [[gnu::always_inline]] static bool is_plain_number(const char* text, std::uint32_t size) {
    const bool has_sign = text[0] == '-';
    text += has_sign;
    size -= has_sign;
    if (size - 1 >= 24) return false;
    // The high bit of a byte that is no digit is set, and then moved to that byte's place.
    const auto others_in = [&](int word) {
      const std::uint64_t bytes = load_word(text + 8 * word) ^ 0x3030'3030'3030'3030;
      const std::uint64_t high = (bytes | (bytes + 0x7676'7676'7676'7676)) & 0x8080'8080'8080'8080;
      return static_cast<std::uint32_t>(high * 0x0002'0408'1020'4081 >> 56) << (8 * word);
    };
    std::uint32_t others = others_in(0);
    if (size > 8) others |= others_in(1) | others_in(2);
    others &= (1U << size) - 1;
    const auto whole = static_cast<std::uint32_t>(std::countr_zero(others | (1U << size)));
    const bool has_fraction = (others == 1U << whole) & (text[whole] == '.') & (whole + 1 < size);
    return ((others == 0) | has_fraction) & (whole > 0) & ((text[0] != '0') | (whole == 1));
  }

  bool unescape(Token token, std::uint32_t end, FieldTree::Span& cell);
  char* room_for(std::size_t size);

  std::unique_ptr<simdjson::internal::dom_parser_implementation> indexer_;
  std::string_view all_;
  const char* text_ = nullptr;  // Of the indexed range.
  std::uint32_t base_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t next_escape_ = 0;  // No unread string has a backslash before this offset.
  std::vector<char> made_;
  std::size_t made_size_ = 0;

  std::uint32_t fault_at_ = 0;
  std::string_view wanted_;
  std::string reason_;
};

}  // namespace cleave::json
