#include "templates/tokens.h"

namespace cleave::templates {

void encode(const Tokens& tokens, std::string& out) {
  out.clear();
  for (const Token& token : tokens) {
    out += static_cast<char>(2 * static_cast<int>(token.kind) + (token.follows_space ? 1 : 0));
    out += token.text;
  }
}

void decode(std::string_view encoded, Tokens& tokens) {
  tokens.clear();
  for (std::size_t at = 0; at < encoded.size();) {
    const char head = encoded[at++];
    const std::size_t begin = at;
    while (at < encoded.size() && static_cast<unsigned char>(encoded[at]) >= ' ') ++at;
    tokens.push_back(
        {encoded.substr(begin, at - begin), static_cast<Kind>(head / 2), head % 2 == 1});
  }
}

bool joins_variables(const Token& mark, const Token& next) {
  return mark.is(',') || mark.is('|') ||
         ((mark.is(':') || mark.is(';')) && !mark.follows_space && !next.follows_space);
}

void render(const Tokens& tokens, std::string& out) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (at > 0 && tokens[at].follows_space) out += ' ';
    out += tokens[at].text;
    while (tokens[at].is_masked()) {
      std::size_t next = at + 1;
      if (next + 1 < tokens.size() && joins_variables(tokens[next], tokens[next + 1])) ++next;
      if (next == tokens.size() || !tokens[next].is_masked()) break;
      if (next + 1 < tokens.size() && tokens[next + 1].is('=')) break;
      at = next;
    }
  }
}

}  // namespace cleave::templates
