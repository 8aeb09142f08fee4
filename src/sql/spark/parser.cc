#include "sql/spark/parser.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "core/strings.h"

namespace cleave::sql::spark {
namespace {

constexpr int kDeepestExpression = 200;

// Binary operators, from the lowest precedence to the highest. All bind tighter than predicates,
// and looser than signs.
constexpr std::array<std::string_view, 5> kBinaryOperators{"= == <> != < <= > >= <=>", "|", "&",
                                                           "+ - ||", "* / % div"};

// The fields of `extract`, and the functions that give them.
constexpr std::pair<std::string_view, std::string_view> kDateFields[] = {
    {"year", "year"},       {"quarter", "quarter"}, {"month", "month"},
    {"week", "weekofyear"}, {"day", "day"},         {"doy", "dayofyear"},
    {"dow_iso", "dow_iso"}, {"hour", "hour"},       {"minute", "minute"}};

[[noreturn]] void refuse_depth() {
  refuse(fmt::format("an expression nests at most {} deep", kDeepestExpression));
}

Node with_argument(Node node, Node argument) {
  node.height = std::max(node.height, argument.height + 1);
  if (node.height > kDeepestExpression) refuse_depth();
  node.arguments.push_back(std::move(argument));
  return node;
}

template <typename... Nodes>
Node call_of(std::string_view name, Nodes... arguments) {
  Node node{Node::kCall, std::string(name)};
  ((node = with_argument(std::move(node), std::move(arguments))), ...);
  return node;
}

// A long chain of AND, OR or || stays one call.
Node chained(std::string_view name, Node left, Node right) {
  if (left.kind != Node::kCall || left.text != name) left = call_of(name, std::move(left));
  return with_argument(std::move(left), std::move(right));
}

Node cast_of(std::string_view name, Node value, Type type) {
  return with_argument({Node::kCast, std::string(name), std::move(type)}, std::move(value));
}

Node date_field(std::string_view field, Node source) {
  const auto* found = std::ranges::find(kDateFields, lower_case(field),
                                        [](const auto& each) { return each.first; });
  if (found != std::end(kDateFields)) return call_of(found->second, std::move(source));
  refuse(
      "the fields are YEAR, QUARTER, MONTH, WEEK, DAY, DOY, DOW_ISO (Monday is 1), HOUR and "
      "MINUTE; see also second(x) and unix_timestamp(x)");
}

class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : tokens_(split_tokens(text)) {}

  Node whole() {
    Node node = expression();
    if (next().kind != Token::kEnd) refuse_next("an operator, or the end of a single expression");
    return node;
  }

 private:
  // Limits the parser's recursion, which brackets add to without making a node.
  template <typename Result>
  Result nested(Result (ExpressionParser::*rule)()) {
    if (++depth_ > kDeepestExpression) refuse_depth();
    Result result = (this->*rule)();
    --depth_;
    return result;
  }

  [[nodiscard]] const Token& next(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }

  // A keyword or symbol in lower case, or else nothing.
  [[nodiscard]] std::string word(std::size_t ahead = 0) const {
    const Token& token = next(ahead);
    return token.kind == Token::kWord || token.kind == Token::kSymbol ? lower_case(token.text) : "";
  }

  bool take(std::string_view wanted) {
    if (word() != wanted) return false;
    ++at_;
    return true;
  }

  std::string take_word() {
    std::string taken = word();
    ++at_;
    return taken;
  }

  void expect(std::string_view wanted) {
    if (!take(wanted)) refuse_next(fmt::format("`{}`", wanted));
  }

  [[noreturn]] void refuse_next(std::string_view wanted) const {
    refuse_foreign_syntax(word());
    refuse(fmt::format("syntax error at character {}: Spark wants {} here", next().column, wanted));
  }

  Node expression() { return nested(&ExpressionParser::disjunction); }

  Node disjunction() {
    Node node = conjunction();
    while (take("or")) node = chained("or", std::move(node), conjunction());
    return node;
  }

  Node conjunction() {
    Node node = negation();
    while (take("and")) node = chained("and", std::move(node), negation());
    return node;
  }

  Node negation() {
    if (!take("not") && !take("!")) return predicate(binary(0));
    return call_of("not", nested(&ExpressionParser::negation));
  }

  Node predicate(Node value) {
    const bool has_is = take("is");
    const bool is_negated = take("not");
    const std::size_t start = at_;
    Node node = has_is ? after_is(std::move(value)) : match(std::move(value));
    if (at_ == start && is_negated) refuse_next("IN, LIKE, RLIKE or BETWEEN");
    return is_negated ? call_of("not", std::move(node)) : node;
  }

  Node after_is(Node value) {
    if (take("null")) return call_of("isnull", std::move(value));
    if (word() == "true" || word() == "false") return call_of("<=>", std::move(value), primary());
    if (!take("distinct")) refuse_next("NULL, TRUE, FALSE or DISTINCT FROM");
    expect("from");
    return call_of("not", call_of("<=>", std::move(value), binary(0)));
  }

  Node match(Node value) {
    if (take("between")) {
      Node low = binary(0);
      expect("and");
      return call_of("between", std::move(value), std::move(low), binary(0));
    }
    if (take("in")) {
      expect("(");
      return with_arguments(call_of("in", std::move(value)));
    }
    if (take("rlike") || take("regexp")) return call_of("rlike", std::move(value), binary(0));
    if (word() != "like" && word() != "ilike") return value;
    const std::string name = take_word();
    Node node = call_of(name, std::move(value), binary(0));
    return take("escape") ? with_argument(std::move(node), primary()) : node;
  }

  Node binary(std::size_t level) {
    if (level == kBinaryOperators.size()) return unary();
    Node node = binary(level + 1);
    while (is_among(word(), kBinaryOperators[level])) {
      const std::string name = take_word();
      node = name == "||" ? chained("concat", std::move(node), binary(level + 1))
                          : call_of(name, std::move(node), binary(level + 1));
    }
    return node;
  }

  Node unary() {
    const bool starts_number = word() == "-" && next(1).kind == Token::kNumber;
    if (starts_number || !is_among(word(), "- + ~")) return postfix(primary());
    const std::string name = take_word();
    return call_of(name, nested(&ExpressionParser::unary));
  }

  Node postfix(Node node) {
    while (true) {
      if (take("::")) {
        node = cast_of("cast", std::move(node), type());
      } else if (take("[")) {
        node = call_of("[]", std::move(node), binary(0));
        expect("]");
      } else if (take(".")) {
        if (next().kind != Token::kWord && next().quoted_as != Node::kColumn) refuse_next("a name");
        node = call_of("[]", std::move(node), Node{Node::kRawText, tokens_[at_++].text});
      } else {
        return node;
      }
    }
  }

  Node primary() {
    const Token& token = next();
    if (token.kind == Token::kWord) return from_word();
    if (token.kind == Token::kEnd ||
        (token.kind == Token::kSymbol && word() != "(" && word() != "-")) {
      refuse_next("a value");
    }
    ++at_;
    if (token.kind == Token::kQuoted) return {token.quoted_as, token.text};
    if (token.kind == Token::kNumber) return number_literal(token.text);
    if (token.text == "-") {
      if (next().kind != Token::kNumber) refuse_next("a number");
      return number_literal("-" + tokens_[at_++].text);
    }
    refuse_subquery();
    Node node = expression();
    expect(")");
    return node;
  }

  // As in Spark, a keyword is a column's name wherever it cannot be anything else.
  Node from_word() {
    const std::string name = take_word();
    const bool has_text = next().quoted_as == Node::kText;
    if (name == "null") return {Node::kLiteral, name, arrow::null()};
    if (name == "true" || name == "false") return {Node::kLiteral, name, arrow::boolean()};
    if (name == "case" && starts_case()) return case_when();
    if (name == "interval" && (has_text || interval_part() > 0)) return interval();
    if ((name == "date" || name == "timestamp") && has_text) {
      return cast_of("cast", primary(), named_type(name, {}));
    }
    if (!take("(")) return {Node::kColumn, tokens_[at_ - 1].text};
    Node node = function(name);
    if (word() == "over" && word(1) == "(") refuse_foreign_syntax("over");
    return node;
  }

  [[nodiscard]] bool starts_case() const {
    static const RE2 follows_value(
        R"([^\w(~+-].*|is|in|not|and|or|between|[ir]?like|then|else|as)");
    return next().kind != Token::kEnd && !RE2::FullMatch(word(), follows_value);
  }

  Node case_when() {
    Node node = word() == "when" ? call_of("case_when") : call_of("case_of", expression());
    do {
      expect("when");
      node = with_argument(std::move(node), expression());
      expect("then");
      node = with_argument(std::move(node), expression());
    } while (word() == "when");
    node = with_argument(std::move(node),
                         take("else") ? expression() : Node{Node::kLiteral, "null", arrow::null()});
    expect("end");
    return node;
  }

  // How many tokens the next amount and its unit take, or 0 if none follows.
  [[nodiscard]] std::size_t interval_part() const {
    const std::size_t sign = word() == "-" ? 1 : 0;
    const bool has_amount =
        next(sign).kind == Token::kNumber || next(sign).quoted_as == Node::kText;
    return has_amount && next(sign + 1).kind == Token::kWord && is_interval_unit(word(sign + 1))
               ? sign + 2
               : 0;
  }

  Node interval() {
    if (interval_part() == 0) return interval_literal(tokens_[at_++].text);
    std::string text;
    while (interval_part() > 0) {
      if (take("-")) text += '-';
      text += fmt::format("{} {} ", next().text, next(1).text);
      at_ += 2;
    }
    return interval_literal(text);
  }

  // Starts after the opening bracket.
  Node function(const std::string& name) {
    refuse_subquery();
    Node node;
    if (name == "cast" || name == "try_cast") {
      node = expression();
      expect("as");
      node = cast_of(name, std::move(node), type());
    } else if (is_among(name,
                        "string tinyint smallint int bigint float double boolean date timestamp")) {
      node = cast_of("cast", expression(), named_type(name, {}));
    } else if (name == "extract" || name == "date_part") {
      const std::string field = name == "extract"                 ? word()
                                : next().quoted_as == Node::kText ? next().text
                                                                  : "";
      ++at_;
      expect(name == "extract" ? "from" : ",");
      node = date_field(field, binary(0));
    } else if (name == "timestampadd" || name == "timestampdiff") {
      if (next().kind != Token::kWord) refuse_next("a unit without quotes, such as HOUR,");
      node = call_of(name, Node{Node::kText, take_word()});
      expect(",");
      return with_arguments(std::move(node));
    } else if (name == "trim" && is_among(word(), "both leading trailing") && word(1) != ")") {
      node = trim();
    } else {
      refuse_unknown_function(name);
      return take(")") ? call_of(name) : plain_function(name);
    }
    expect(")");
    return node;
  }

  Node plain_function(const std::string& name) {
    const bool is_substring = name == "substring" || name == "substr";
    Node node = call_of(name, name == "position" ? binary(0) : expression());
    if ((name == "position" && take("in")) || (is_substring && take("from"))) {
      node = with_argument(std::move(node), binary(0));
      if (is_substring && take("for")) node = with_argument(std::move(node), binary(0));
    } else if (name == "trim" && take("from")) {
      Node characters = std::move(node.arguments[0]);
      node = call_of("btrim", binary(0), std::move(characters));
    } else if (take(",")) {
      return with_arguments(std::move(node));
    }
    expect(")");
    return node;
  }

  Node trim() {
    const std::string side = take_word();
    Node characters = word() == "from" ? Node{Node::kText, " "} : binary(0);
    expect("from");
    return call_of(side == "both" ? "btrim" : "trim_" + side, binary(0), std::move(characters));
  }

  // Adds one or more arguments, and takes the closing bracket.
  Node with_arguments(Node node) {
    refuse_subquery();
    do {
      node = with_argument(std::move(node), expression());
    } while (take(","));
    expect(")");
    return node;
  }

  void refuse_subquery() const {
    if (is_among(word(), "select from with") &&
        (next(1).kind != Token::kSymbol || word(1) == "*")) {
      refuse_foreign_syntax("select");
    }
  }

  Type type() {
    const std::string name = take_word();
    if (name == "array" && take("<")) {
      const Type item = nested(&ExpressionParser::type);
      expect(">");
      return arrow::list(item);
    }
    std::vector<int> sizes;
    if (take("(")) {
      do {
        if (!RE2::FullMatch(next().text, R"((\d+))", &sizes.emplace_back()))
          refuse_next("a number");
        ++at_;
      } while (take(","));
      expect(")");
    }
    return named_type(name, sizes);
  }

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Node parse(std::string_view expression) {
  Node tree = ExpressionParser(expression).whole();
  refuse_wrong_calls(tree);
  return tree;
}

}  // namespace cleave::sql::spark
