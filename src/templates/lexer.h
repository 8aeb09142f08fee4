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

}  // namespace cleave::templates
