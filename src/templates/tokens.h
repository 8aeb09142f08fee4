#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::templates {

inline constexpr std::string_view kMask = "<*>";

/// What a token may be, judged from one message alone. From `kCommon` to `kVariable`, each is more
/// likely to be a variable than the one before.
enum class Kind : std::uint8_t {
  kPunct,     ///< Punctuation.
  kFixed,     ///< An outcome, an exception's class, a key: never a variable.
  kGlyph,     ///< One character of a script without spaces.
  kCommon,    ///< An everyday word.
  kLabel,     ///< A short word in capitals, or one before a colon.
  kWord,      ///< Any other word.
  kObject,    ///< A word where names often stand, as after `from`.
  kValue,     ///< A word where names nearly always stand, as after `user=`.
  kName,      ///< A word that is spelled like a name: `eth0`, `report.pdf`.
  kVariable,  ///< A number, path, address, quoted text or list.
  kAnyToken,  ///< In a pattern: one token that may vary.
  kAnySpan,   ///< In a pattern: up to `kLongestSpan` of them.
};

inline constexpr std::size_t kLongestSpan = 8;

struct Token {
  std::string_view text;
  Kind kind = Kind::kWord;
  bool follows_space = false;

  [[nodiscard]] bool is(char mark) const { return kind == Kind::kPunct && text[0] == mark; }
  [[nodiscard]] bool is_masked() const { return kind >= Kind::kVariable; }
  [[nodiscard]] bool may_vary() const { return kind >= Kind::kCommon; }
  [[nodiscard]] bool may_be_in_span() const {
    return kind >= Kind::kGlyph || is(',') || (is(':') && !follows_space);
  }
};

using Tokens = std::vector<Token>;

/// Tokens as one string: each is a control byte for its kind and spacing, and then its text.
void encode(const Tokens& tokens, std::string& out);

/// The tokens point into `encoded`.
void decode(std::string_view encoded, Tokens& tokens);

/// Appends the template that `tokens` spell, with one mask for each run of masked ones.
void render(const Tokens& tokens, std::string& out);

/// Whether `mark` makes one variable of those on its two sides, as in `1, 2` and `host:80`.
bool joins_variables(const Token& mark, const Token& next);

}  // namespace cleave::templates
