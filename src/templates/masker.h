#pragma once

#include <string_view>
#include <vector>

#include "templates/tokens.h"
#include "templates/vocabulary.h"

namespace cleave::templates {

struct Lexeme : Token {
  Sense sense = Sense::kUnknown;
  bool has_unit = false;
};

/// Cuts a skeleton into words, punctuation and variables, each classified without its context. They
/// point into `skeleton`. Stops after some thousands.
void lex(std::string_view skeleton, std::vector<Lexeme>& lexemes);

/// Finds a message's shape: its tokens, with obvious variables masked and the other words ranked by
/// how likely they are to be variables. One per thread.
class Masker {
 public:
  /// The result points into `skeleton` and holds until the next call. It has about 100 tokens and
  /// 1,000 bytes at most; one mask stands for the rest.
  const Tokens& shape_of(std::string_view skeleton);

 private:
  void add(std::size_t at);
  void add_variable(Lexeme lexeme, const Lexeme& next);
  void close_bracket(const Lexeme& bracket);
  void fold_word_list(std::size_t fewest, bool fills_brackets);
  [[nodiscard]] const Lexeme& from_end(std::size_t back) const;
  [[nodiscard]] const Lexeme& ahead(std::size_t at) const;
  [[nodiscard]] Kind kind_in_context(std::size_t at) const;

  std::vector<Lexeme> lexemes_;
  std::vector<Lexeme> joined_;
  Tokens shape_;
};

}  // namespace cleave::templates
