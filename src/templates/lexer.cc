// `lex` of masker.h.
#include <algorithm>
#include <array>
#include <utility>

#include "core/strings.h"
#include "templates/masker.h"

namespace cleave::templates {
namespace {

constexpr std::size_t kMostLexemes = 4096;
constexpr std::size_t kLongestQuote = 1024;
constexpr std::size_t kLongestWord = 160;
constexpr std::size_t kLongestExtension = 4;
constexpr std::size_t kLongestScheme = 16;
constexpr std::size_t kGlyphBytes = 3;

// The classes of a byte. A word's traits are the union of its bytes' traits.
enum Trait : std::uint16_t {
  kSpace = 1,
  kBreak = 2,  // Punctuation that no word holds.
  kDigit = 4,
  kUpper = 8,
  kLower = 16,
  kNotHex = 32,
  kDot = 64,
  kSlash = 128,
  kAtSign = 256,
  kUnderscore = 512,
  kWide = 1024,  // Starts a character of the blocks that hold Thai, Chinese and Japanese.
};

constexpr auto kTraits = [] {
  std::array<std::uint16_t, 256> traits{};
  for (int byte = 0; byte < 256; ++byte) {
    const auto c = static_cast<char>(byte);
    const bool is_hex = is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'f');
    int found = is_hex ? 0 : kNotHex;
    if (byte <= ' ') found |= kSpace;
    if (std::string_view("=,;:()[]{}<>|\"'`!?").find(c) != std::string_view::npos) found |= kBreak;
    if (is_digit(c)) found |= kDigit;
    if (is_letter(c)) found |= c == to_lower(c) ? kLower : kUpper;
    if (byte >= 0x80) found |= kLower;
    if (c == '.') found |= kDot;
    if (c == '/' || c == '\\') found |= kSlash;
    if (c == '@') found |= kAtSign;
    if (c == '_') found |= kUnderscore;
    if (byte == 0xe0 || (byte >= 0xe2 && byte <= 0xe9) || byte == 0xef) found |= kWide;
    traits[byte] = static_cast<std::uint16_t>(found);
  }
  return traits;
}();

unsigned traits_of(char c) { return kTraits[static_cast<unsigned char>(c)]; }

struct Quotes {
  std::string_view open;
  std::string_view close;
  std::string_view masked;
};

constexpr std::array<Quotes, 7> kQuotes{{{"\"", "\"", "\"<*>\""},
                                         {"'", "'", "'<*>'"},
                                         {"`", "`", "`<*>`"},
                                         {"“", "”", "“<*>”"},
                                         {"‘", "’", "‘<*>’"},
                                         {"「", "」", "「<*>」"},
                                         {"《", "》", "《<*>》"}}};

bool names_exception(std::string_view word) {
  return word.ends_with("Exception") || word.ends_with("Error");
}

/// Whether quoted text is a message or a request in its own right, and not just a value.
bool is_fixed_text(std::string_view quoted) {
  for (const std::string_view method : {"GET ", "POST ", "PUT ", "DELETE ", "PATCH ", "HEAD "}) {
    if (quoted.starts_with(method)) return true;
  }
  for (std::size_t at = 0; at < quoted.size();) {
    const std::size_t begin = at;
    while (at < quoted.size() && (traits_of(quoted[at]) & (kSpace | kBreak)) == 0) ++at;
    const std::string_view word = quoted.substr(begin, at++ - begin);
    if (sense_of(word) == Sense::kOutcome || names_exception(word)) return true;
  }
  return false;
}

Kind kind_of_dotted(std::string_view word, unsigned traits) {
  const std::string_view last = word.substr(word.rfind('.') + 1);
  if (is_top_domain(last)) return Kind::kVariable;
  if (last.empty() || (traits & kUpper) == 0) return Kind::kName;
  const bool is_constant = std::ranges::none_of(last, [](char c) { return traits_of(c) & kLower; });
  if (is_constant) return Kind::kCommon;
  // A short lower-case ending is a file's extension. Any other names a class or a method.
  return last.size() <= kLongestExtension && (traits_of(last[0]) & kLower) != 0 ? Kind::kName
                                                                                : Kind::kWord;
}

bool has_number(std::string_view word) {
  for (std::size_t at = 0; at < word.size(); ++at) {
    if (is_digit(word[at]) && (at == 0 || !is_alnum(word[at - 1]))) return true;
  }
  return false;
}

/// Whether a third of the word is capitals, as in a random token and unlike in camel case.
bool is_random_case(std::string_view word) {
  constexpr std::size_t kShortest = 8;
  std::size_t changes = 0;
  std::size_t capitals = 0;
  for (std::size_t at = 1; at < word.size(); ++at) {
    if ((traits_of(word[at]) & kUpper) == 0) continue;
    ++capitals;
    changes += (traits_of(word[at - 1]) & kLower) != 0 ? 1 : 0;
  }
  return word.size() >= kShortest && changes >= 2 && 3 * capitals >= word.size();
}

Kind kind_of_word(std::string_view word, unsigned traits) {
  constexpr std::size_t kShortestHex = 8;
  constexpr std::size_t kLongestLabel = 5;
  if ((traits & (kDigit | kUpper | kLower)) == 0) return word == "/" ? Kind::kName : Kind::kPunct;
  if (word.size() > kLongestWord) return Kind::kVariable;
  if (names_exception(word) && (traits & kSlash) == 0) return Kind::kFixed;
  if ((traits & kDigit) != 0 && has_number(word)) return Kind::kVariable;
  if ((traits & kNotHex) == 0 && word.size() >= kShortestHex) return Kind::kVariable;
  if ((traits & kAtSign) != 0) return Kind::kVariable;
  if ((traits & kSlash) != 0) {
    // One slash between words may be `read/write`.
    const auto slashes = std::ranges::count_if(word, [](char c) { return traits_of(c) & kSlash; });
    return slashes > 1 || (traits & (kDot | kDigit)) != 0 ? Kind::kVariable : Kind::kWord;
  }
  if ((traits & kDot) != 0) return kind_of_dotted(word, traits);
  if ((traits & kDigit) != 0) return sense_of(word) == Sense::kUnknown ? Kind::kName : Kind::kWord;
  const bool has_both_cases = (traits & kLower) != 0 && (traits & kUpper) != 0;
  if (has_both_cases && is_random_case(word)) return Kind::kValue;
  // A short hexadecimal number may happen to have no digit.
  if ((traits & kNotHex) == 0 && !has_both_cases && word.size() > 1 &&
      sense_of(word) == Sense::kUnknown) {
    return Kind::kName;
  }
  if ((traits & kLower) == 0) {
    return word.size() > kLongestLabel || (traits & kUnderscore) != 0 ? Kind::kCommon
                                                                      : Kind::kLabel;
  }
  return Kind::kWord;
}

class Lexer {
 public:
  Lexer(std::string_view text, std::vector<Lexeme>& lexemes) : text_(text), lexemes_(lexemes) {}

  void run() {
    while (at_ < text_.size() && lexemes_.size() < kMostLexemes) {
      const unsigned traits = traits_at(at_);
      if ((traits & kSpace) != 0) {
        follows_space_ = true;
        ++at_;
      } else if ((traits & kWide) != 0) {
        if (!take_quoted()) take_wide();
      } else if ((traits & kBreak) != 0) {
        if (!take_quoted() && !take_bound() && !take_hex_groups()) take(1, Kind::kPunct);
      } else if (!take_location() && !take_hex_groups()) {
        take_word();
      }
    }
  }

 private:
  [[nodiscard]] char char_at(std::size_t at) const { return at < text_.size() ? text_[at] : ' '; }
  [[nodiscard]] unsigned traits_at(std::size_t at) const { return traits_of(char_at(at)); }
  [[nodiscard]] bool is_in_word(std::size_t at) const {
    return (traits_at(at) & (kDigit | kUpper | kLower)) != 0 && (traits_at(at) & kWide) == 0;
  }

  Lexeme& take(std::size_t size, Kind kind) {
    const std::string_view text = kind == Kind::kVariable ? kMask : text_.substr(at_, size);
    at_ += size;
    return lexemes_.emplace_back(Lexeme{{text, kind, std::exchange(follows_space_, false)}});
  }

  bool take_quoted() {
    const std::string_view rest = text_.substr(at_, kLongestQuote);
    const auto quotes = std::ranges::find_if(kQuotes, [&](const Quotes& these) {
      return rest[0] == these.open[0] && rest.starts_with(these.open);
    });
    if (quotes == kQuotes.end() || at_ == closing_quote_) return false;
    std::size_t close = 0;
    do {
      close = rest.find(quotes->close, close + 1);
      if (close == std::string_view::npos) return false;
    } while (rest[close - 1] == '\\' || (rest[0] == '\'' && is_in_word(at_ + close + 1)));
    const std::string_view inner = rest.substr(0, close).substr(quotes->open.size());
    const bool is_key = char_at(at_ + close + 1) == ':' && !lexemes_.empty() &&
                        (lexemes_.back().is('{') || lexemes_.back().is(','));
    if (is_key || is_fixed_text(inner) || (!inner.empty() && follows_reason_key())) {
      closing_quote_ = at_ + close;
      return false;
    }
    take(close + quotes->close.size(), Kind::kVariable).text = quotes->masked;
    return true;
  }

  /// Whether a quote here holds a reason: after `reason=` or `"status":`, or around the message.
  [[nodiscard]] bool follows_reason_key() const {
    if (lexemes_.empty())
      return text_.back() == text_[0] && text_.find(text_[0], 1) + 1 == text_.size();
    if (!lexemes_.back().is('=') && !lexemes_.back().is(':')) return false;
    auto key = lexemes_.rbegin() + 1;
    if (key != lexemes_.rend() && key->is('"')) ++key;
    return key != lexemes_.rend() && names_reason(key->text);
  }

  /// `<1`, as in "took <1 ms".
  bool take_bound() {
    const bool is_bound = text_[at_] == '<' && follows_space_ && is_digit(char_at(at_ + 1)) &&
                          (traits_at(at_ + 2) & kSpace) != 0;
    if (is_bound) take(2, Kind::kVariable);
    return is_bound;
  }

  /// A MAC or IPv6 address, whose groups need not have digits.
  bool take_hex_groups() {
    constexpr std::size_t kLongestAddress = 100;
    if (text_[at_] == ':' && !follows_space_) return false;
    std::size_t end = at_;
    std::size_t colons = 0;
    std::size_t group = 0;
    for (; end - at_ < kLongestAddress && group <= 4; ++end) {
      if (char_at(end) == ':') {
        ++colons;
        group = 0;
      } else if ((traits_at(end) & kNotHex) == 0) {
        ++group;
      } else {
        break;
      }
    }
    if (colons < 2 || group == 0 || group > 4 || is_in_word(end)) return false;
    take(end - at_, Kind::kVariable);
    return true;
  }

  /// Takes a URL or an absolute path, which may hold most punctuation.
  bool take_location() {
    std::size_t end = at_;
    while (is_in_word(end) && end - at_ < kLongestScheme) ++end;
    const bool has_scheme = end > at_ && char_at(end) == ':' &&
                            (traits_at(end + 1) & kSlash) != 0 &&
                            (end == at_ + 1 || char_at(end + 2) == '/');
    const bool has_root = (traits_at(at_) & kSlash) != 0 && (traits_at(at_ + 1) & kSpace) == 0;
    if (!has_scheme && !has_root) return false;
    for (int depth = 0; (traits_at(end) & kSpace) == 0; ++end) {
      const char c = text_[end];
      if ((traits_of(c) & kWide) != 0 && (traits_at(end - 1) & kSlash) == 0 &&
          static_cast<unsigned char>(text_[end - 1]) < 0x80) {
        break;
      }
      if (c == '(' || c == '[' || c == '{') ++depth;
      if ((c == ')' || c == ']' || c == '}') && --depth < 0) break;
      if (std::string_view("\"'<>|,;").find(c) != std::string_view::npos) break;
    }
    while (end > at_ + 1 && (text_[end - 1] == '.' || text_[end - 1] == ':')) --end;
    take(end - at_, Kind::kVariable);
    return true;
  }

  void take_word() {
    std::size_t end = at_;
    unsigned traits = 0;
    for (;; ++end) {
      const unsigned next = traits_at(end);
      if ((next & (kSpace | kBreak | kWide | kDot)) != 0) {
        const bool is_apostrophe =
            char_at(end) == '\'' && is_letter(text_[end - 1]) && is_letter(char_at(end + 1));
        const bool is_inner_dot =
            (next & kDot) != 0 && (traits_at(end + 1) & (kSpace | kBreak | kWide | kDot)) == 0;
        if (!is_apostrophe && !is_inner_dot) break;
      }
      traits |= next;
    }
    if (end == at_) return take_dots();
    const std::string_view word = text_.substr(at_, end - at_);
    Lexeme& lexeme = take(word.size(), kind_of_word(word, traits));
    if (lexeme.kind > Kind::kPunct && lexeme.kind <= Kind::kWord) lexeme.sense = sense_of(word);
  }

  /// Takes a run of dots as at most three, so that dot leaders of any length match.
  void take_dots() {
    const std::size_t count = std::min(text_.find_first_not_of('.', at_), text_.size()) - at_;
    if (count == 2 && (traits_at(at_ + 2) & kSlash) != 0) {
      at_ += 2;
      return;
    }
    Lexeme& dots = take(count, Kind::kPunct);
    dots.text = dots.text.substr(0, 3);
  }

  void take_wide() {
    const std::string_view rest = text_.substr(at_);
    // General punctuation and symbols, that of Chinese, and the full-width forms.
    if (rest[0] == '\xe2' || rest[0] == '\xef' || rest.starts_with("\xe3\x80")) {
      take(std::min(kGlyphBytes, rest.size()), Kind::kPunct);
      return;
    }
    for (const std::size_t size : {2 * kGlyphBytes, kGlyphBytes}) {
      const Sense sense = size <= rest.size() ? sense_of(rest.substr(0, size)) : Sense::kUnknown;
      if (sense == Sense::kUnknown) continue;
      take(size, Kind::kFixed).sense = sense;
      return;
    }
    take(std::min(kGlyphBytes, rest.size()), Kind::kGlyph);
  }

  const std::string_view text_;
  std::vector<Lexeme>& lexemes_;
  std::size_t at_ = 0;
  std::size_t closing_quote_ = std::string_view::npos;
  bool follows_space_ = false;
};

}  // namespace

void lex(std::string_view skeleton, std::vector<Lexeme>& lexemes) {
  lexemes.clear();
  Lexer(skeleton, lexemes).run();
}

}  // namespace cleave::templates
