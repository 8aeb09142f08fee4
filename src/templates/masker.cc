#include "templates/masker.h"

#include <algorithm>
#include <array>

#include "core/strings.h"

namespace cleave::templates {
namespace {

constexpr std::size_t kMostTokens = 100;
constexpr std::size_t kMostShapeBytes = 1000;

// Stands for the token before the first and after the last.
constexpr Lexeme kEdge{{"\n", Kind::kPunct, true}};

bool opens_bracket(const Token& token) { return token.is('(') || token.is('[') || token.is('{'); }
bool closes_bracket(const Token& token) { return token.is(')') || token.is(']') || token.is('}'); }
bool is_attached(const Token& token, char mark) { return token.is(mark) && !token.follows_space; }
bool is_colon(const Token& token) { return token.is(':') || token.text == "："; }

bool is_capitalised(const Lexeme& word) {
  return word.kind == Kind::kWord && word.sense == Sense::kUnknown && is_upper(word.text[0]) &&
         !has_prose_ending(word.text);
}

bool is_unspaced(const Lexeme& lexeme) {
  return lexeme.kind == Kind::kGlyph ||
         (lexeme.kind == Kind::kFixed && static_cast<unsigned char>(lexeme.text[0]) >= 0x80);
}

bool is_noun(Sense sense) {
  return sense == Sense::kThing || sense == Sense::kNamedThing || sense == Sense::kActor;
}

bool is_camel_case(std::string_view word) {
  return !is_upper(word[0]) && std::ranges::any_of(word, is_upper);
}

bool precedes_verb(const Lexeme& second_last, const Lexeme& last) {
  constexpr std::array<std::string_view, 8> kBeforeTo{"failed", "unable", "trying", "attempting",
                                                      "going",  "about",  "need",   "ready"};
  if (last.text == "to") {
    return std::ranges::any_of(kBeforeTo, [&](std::string_view word) {
      return equals_ignoring_case(second_last.text, word);
    });
  }
  return last.sense == Sense::kAuxiliary || last.text == "not" || last.text.ends_with("n't") ||
         (last.sense == Sense::kOutcome && equals_ignoring_case(last.text, "cannot"));
}

/// `Alice logged in` starts with a name, and `Vacuum finished` does not.
Kind kind_of_first_word(const Lexeme& word, const Lexeme& next) {
  if (next.text.ends_with("ed") && next.sense != Sense::kOutcome) return Kind::kObject;
  const bool is_subject = next.text == "is" || next.text == "has" || next.text == "was";
  return is_subject || !is_capitalised(word) ? Kind::kWord : Kind::kLabel;
}

/// How likely a word that is not prose is to be a name, from the tokens around it.
Kind kind_after(const Lexeme& second_last, const Lexeme& last, const Lexeme& next) {
  if (last.is('=') || is_colon(last)) {
    const bool follows_outcome = second_last.sense == Sense::kOutcome ||
                                 (second_last.kind == Kind::kFixed && !is_unspaced(second_last));
    // A lone word there may be a name, as in `not found: alice`. Several are a reason.
    if (follows_outcome && is_colon(last)) return next.is('\n') ? Kind::kWord : Kind::kLabel;
    if (follows_outcome || names_reason(second_last.text)) return Kind::kCommon;
    const bool is_named =
        second_last.sense == Sense::kActor || second_last.sense == Sense::kNamedThing;
    return last.is('=') || is_named ? Kind::kValue : Kind::kWord;
  }
  if (precedes_verb(second_last, last)) return Kind::kCommon;
  if (last.sense == Sense::kActor) return Kind::kValue;
  if (last.sense == Sense::kNamedThing) {
    return second_last.sense == Sense::kPreposition ? Kind::kValue : Kind::kObject;
  }
  return last.sense == Sense::kPreposition ? Kind::kObject : Kind::kWord;
}

}  // namespace

const Lexeme& Masker::from_end(std::size_t back) const {
  return back <= joined_.size() ? joined_[joined_.size() - back] : kEdge;
}

const Lexeme& Masker::ahead(std::size_t at) const {
  return at < lexemes_.size() ? lexemes_[at] : kEdge;
}

void Masker::add_variable(Lexeme lexeme, const Lexeme& next) {
  const std::size_t gap = joins_variables(from_end(1), lexeme) ? 1 : 0;
  const Lexeme& before = from_end(gap + 1);
  const bool is_key = next.is('=') || (lexeme.kind == Kind::kName && is_attached(next, '('));
  if (before.kind >= Kind::kName && !is_key) {
    joined_.resize(joined_.size() - gap);
    if (before.text != lexeme.text || lexeme.kind == Kind::kName) joined_.back().text = kMask;
    joined_.back().kind = Kind::kVariable;
    return;
  }
  // `to db:5432` names a host, as `to 10.0.0.1:5432` does.
  if (gap == 1 && from_end(1).is(':') && before.kind == Kind::kWord &&
      before.sense == Sense::kUnknown && from_end(3).sense == Sense::kPreposition) {
    lexeme = {{kMask, Kind::kVariable, before.follows_space}};
    joined_.resize(joined_.size() - 2);
  }
  joined_.push_back(lexeme);
}

// If `joined_` ends in a comma-separated list of at least `fewest` words, makes one variable of it.
void Masker::fold_word_list(std::size_t fewest, bool fills_brackets) {
  const auto is_item = [&](const Lexeme& item) {
    const bool is_prose =
        item.sense != Sense::kUnknown || (fewest > 2 && has_prose_ending(item.text));
    return item.may_vary() && item.sense != Sense::kOutcome && (fills_brackets || !is_prose);
  };
  if (!is_item(from_end(1))) return;
  std::size_t size = 1;
  while (from_end(size + 1).is(',') && is_item(from_end(size + 2))) size += 2;
  if (size / 2 + 1 < fewest || (fills_brackets && !opens_bracket(from_end(size + 1)))) return;
  joined_.resize(joined_.size() - size + 1);
  joined_.back() = {{kMask, Kind::kVariable, joined_.back().follows_space}};
}

void Masker::close_bracket(const Lexeme& bracket) {
  if (opens_bracket(from_end(1))) joined_.push_back({{"", Kind::kValue}});
  fold_word_list(2, true);
  if (from_end(1).is_masked() && opens_bracket(from_end(2))) {
    // Drop a bracket that restates, as in `2048 bytes (2 KB)`, or repeats, as in `(1, 2), (3, 4)`.
    const std::size_t gap = from_end(3).is(',') ? 1 : 0;
    const bool restates = from_end(1).has_unit && from_end(3).has_unit;
    const bool repeats = from_end(3 + gap).text == bracket.text && from_end(4 + gap).is_masked() &&
                         opens_bracket(from_end(5 + gap));
    if (restates || repeats) return joined_.resize(joined_.size() - 2 - gap);
  }
  joined_.push_back(bracket);
}

void Masker::add(std::size_t at) {
  Lexeme lexeme = lexemes_[at];
  const Lexeme& next = ahead(at + 1);
  const Lexeme& last = from_end(1);
  const bool is_key = next.is('=') || (is_attached(next, ':') && ahead(at + 2).is_masked());
  if (lexeme.sense == Sense::kUnit && last.kind == Kind::kVariable && !is_key) {
    joined_.back().has_unit = true;
    return;
  }
  if (lexeme.sense == Sense::kCalendar && is_upper(lexeme.text[0])) {
    const Lexeme& after = next.is(',') ? ahead(at + 2) : next;
    if (after.is_masked() || after.sense == Sense::kCalendar || last.is_masked()) {
      lexeme = {{kMask, Kind::kVariable, lexeme.follows_space}};
    }
  }
  const std::size_t shortest_list = next.is('\n') && !lexeme.follows_space ? 2 : 3;
  if (lexeme.kind >= Kind::kName) {
    add_variable(lexeme, next);
    if (!next.is(',') && !is_key) fold_word_list(shortest_list, false);
    return;
  }
  if (closes_bracket(lexeme)) return close_bracket(lexeme);
  // `Ada Lovelace` is one name, and so is the end of `to New York`.
  const bool starts_name =
      is_capitalised(last) || (last.kind == Kind::kWord && last.sense == Sense::kGrammar &&
                               from_end(2).sense == Sense::kPreposition && is_upper(last.text[0]));
  if (is_capitalised(lexeme) && starts_name && !is_key &&
      last.text.data() + last.text.size() + 1 == lexeme.text.data() &&
      last.text.data()[last.text.size()] == ' ') {
    joined_.back().text = {last.text.data(), last.text.size() + 1 + lexeme.text.size()};
    joined_.back().sense = Sense::kUnknown;
    return;
  }
  joined_.push_back(lexeme);
  if (lexeme.is('=')) {
    const bool is_empty = next.is(',') || next.is(';') || next.is('\n') || closes_bracket(next) ||
                          (next.follows_space && is_attached(ahead(at + 2), '='));
    if (is_empty) joined_.push_back({{"", Kind::kValue}});
  } else if (!next.is(',') && !is_key && from_end(2).is(',')) {
    fold_word_list(shortest_list, false);
  }
}

Kind Masker::kind_in_context(std::size_t at) const {
  const auto near = [&](std::size_t place) -> const Lexeme& {
    return place < joined_.size() ? joined_[place] : kEdge;
  };
  const Lexeme& word = joined_[at];
  const Lexeme& last = near(at - 1);
  const Lexeme& next = near(at + 1);
  if (word.kind < Kind::kCommon || word.text.empty() || word.is_masked()) return word.kind;
  if (word.sense == Sense::kOutcome) return Kind::kFixed;
  if (next.is('=') && !last.is('=')) return word.kind == Kind::kName ? Kind::kLabel : Kind::kFixed;
  if (word.kind >= Kind::kValue) return word.kind;
  if (word.sense == Sense::kLiteral) return Kind::kValue;

  const Kind kind = kind_after(near(at - 2), last, next);
  // In `user=backup` and `for user ahmed`, even an everyday word is a name.
  const bool is_surely_name =
      kind == Kind::kValue &&
      (last.kind == Kind::kPunct || (near(at - 2).sense == Sense::kPreposition &&
                                     (word.sense == Sense::kUnknown || is_noun(word.sense))));
  if (is_surely_name && (word.kind == Kind::kWord || (word.kind == Kind::kLabel && last.is('='))))
    return kind;
  if (word.sense != Sense::kUnknown || has_prose_ending(word.text)) return Kind::kCommon;
  if (word.kind != Kind::kWord) return word.kind;
  if (kind != Kind::kWord) return kind;
  if (is_unspaced(last) || is_unspaced(next)) return Kind::kValue;
  if (is_attached(next, '(') || is_attached(next, ':') ||
      (near(at - 2).is(':') && is_attached(last, ':')))
    return Kind::kLabel;
  if (opens_bracket(last) && closes_bracket(next)) return Kind::kObject;
  if (is_camel_case(word.text)) return Kind::kLabel;
  return at == 0 ? kind_of_first_word(word, next) : Kind::kWord;
}

const Tokens& Masker::shape_of(std::string_view skeleton) {
  lex(skeleton, lexemes_);
  joined_.clear();
  for (std::size_t at = 0; at < lexemes_.size(); ++at) add(at);
  shape_.clear();
  std::size_t bytes = 0;
  for (std::size_t at = 0; at < joined_.size(); ++at) {
    bytes += joined_[at].text.size();
    if (at == kMostTokens || bytes > kMostShapeBytes) {
      shape_.push_back({kMask, Kind::kVariable, true});
      break;
    }
    shape_.push_back({joined_[at].text, kind_in_context(at), joined_[at].follows_space});
  }
  return shape_;
}

}  // namespace cleave::templates
