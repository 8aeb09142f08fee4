#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "sql/spark/parser.h"

namespace cleave::sql::spark {
namespace {

// Spark reads a backslash as an escape, except in \% and \_. Standard SQL, which release 0.1.0
// used, reads it as itself. Either guess would change someone's results.
void refuse_escapes(std::string_view text) {
  static const RE2 escape(R"(\\([^%_]|$))");
  if (!RE2::PartialMatch(text, escape)) return;
  refuse(R"(a backslash in '...' is an escape in Spark and plain text elsewhere. Write r'...', in )"
         R"(which each backslash is itself: r'\d+' for '\d+' and for Spark's '\\d+'. Outside a )"
         R"(pattern, a tab is chr(9) and a line feed chr(10))");
}

// Takes text in the quotes that `rest` starts with. A doubled quote stands for one quote, except in
// raw text.
std::string take_quoted(std::string_view& rest, Node::Kind kind) {
  const char quote = rest[0];
  std::string text;
  while (true) {
    const std::size_t end = rest.find(quote, 1);
    text += rest.substr(1, end - 1);
    if (kind == Node::kText || kind == Node::kDoubleQuoted) refuse_escapes(text);
    if (end == std::string_view::npos) refuse(fmt::format("a {} is not closed", quote));
    rest.remove_prefix(end + 1);
    if (!rest.starts_with(quote) || kind == Node::kRawText) return text;
    text += quote;
  }
}

Token take_token(std::string_view& rest) {
  static const RE2 raw_mark(R"([rR]['"])");
  static const RE2 number(R"((?i)((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?:bd|[lsydf])?))");
  static const RE2 word(R"(([\pL\w]+))");
  static const RE2 symbol(R"((?s)(<=>|->>|[<>=!]=|<>|<<|>>|\|\||::|->|//|\*\*|.))");
  const bool is_raw = RE2::FullMatch(rest.substr(0, 2), raw_mark);
  if (is_raw) rest.remove_prefix(1);
  if (rest[0] == '`') return {Token::kQuoted, Node::kColumn, take_quoted(rest, Node::kColumn)};
  if (rest[0] == '\'' || rest[0] == '"') {
    const auto kind = is_raw ? Node::kRawText : rest[0] == '"' ? Node::kDoubleQuoted : Node::kText;
    return {Token::kQuoted, kind, take_quoted(rest, kind)};
  }
  Token token;
  // The longer match wins, so 1st is a name.
  std::string_view as_number;
  std::string_view as_word;
  std::string_view ahead = rest;
  RE2::Consume(&ahead, number, &as_number);
  RE2::Consume(&(ahead = rest), word, &as_word);
  if (as_number.empty() && as_word.empty()) {
    token.kind = Token::kSymbol;
    RE2::Consume(&rest, symbol, &token.text);
    return token;
  }
  token.kind = as_word.size() > as_number.size() ? Token::kWord : Token::kNumber;
  token.text = token.kind == Token::kWord ? as_word : as_number;
  rest.remove_prefix(token.text.size());
  return token;
}

}  // namespace

void refuse(const std::string& why) { throw Error(ErrorKind::kUsage, why); }

bool is_among(std::string_view name, std::string_view names) {
  return !name.empty() && std::ranges::count(split(names, " "), name) > 0;
}

std::vector<Token> split_tokens(std::string_view expression) {
  static const RE2 gap(R"((?s)(?:[\s\pZ]|--[^\n]*|/\*.*?\*/)*)");
  if (expression.find('\0') != std::string_view::npos || !is_utf8(expression)) {
    refuse("SQL must be UTF-8 without NUL");
  }
  std::vector<Token> tokens;
  std::size_t column = 1;
  for (std::string_view rest = expression; tokens.empty() || tokens.back().kind != Token::kEnd;) {
    RE2::Consume(&rest, gap);
    column += count_characters(expression.substr(0, expression.size() - rest.size()));
    expression = rest;
    tokens.push_back(rest.empty() ? Token() : take_token(rest));
    tokens.back().column = column;
  }
  return tokens;
}

}  // namespace cleave::sql::spark
