// From the text of a Spark expression to its tree.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/types.h"

namespace cleave::sql::spark {

using Type = TypePointer;

/// A part of an expression. Operators are calls, under the names in functions.cc.
struct Node {
  enum Kind : std::uint8_t { kColumn, kText, kRawText, kDoubleQuoted, kLiteral, kCast, kCall };

  Kind kind = kCall;
  std::string text;  ///< The name or the value; for a cast, `cast` or `try_cast`.
  Type type;         ///< Of a literal or a cast.
  std::vector<Node> arguments;
  int height = 1;
};

/// Reads one expression by Spark's grammar. Throws a usage error for all that is wrong with it
/// whatever the columns are.
Node parse(std::string_view expression);

/// Throws the usage error that refuses an expression. `why` gives the spelling to use.
[[noreturn]] void refuse(const std::string& why);

/// Whether `name` is one of `names`, which have spaces between them.
bool is_among(std::string_view name, std::string_view names);

// lexer.cc

struct Token {
  enum Kind : std::uint8_t { kWord, kQuoted, kNumber, kSymbol, kEnd };

  Kind kind = kEnd;
  Node::Kind quoted_as = Node::kCall;  ///< What its quotes make it: `a`, 'a', r'a' or "a".
  std::string text;                    ///< Without its quotes.
  std::size_t column = 0;              ///< From 1, in characters.
};

/// The last token is of kind `kEnd`.
std::vector<Token> split_tokens(std::string_view expression);

// literals.cc

/// A number, in the type that Spark gives its spelling: `1`, `1L`, `1.0`, `1e0`.
Node number_literal(std::string_view text);

/// Whether `word` is a unit of an interval, such as `day` or `HOURS`.
bool is_interval_unit(std::string_view word);

/// An interval such as `1 day 2 hours`. Its text is a count of months if its type is
/// `month_interval`, of days for `day_time_interval`, and of microseconds for `duration`.
Node interval_literal(std::string_view text);

/// The type that a cast names by `word(sizes...)`.
Type named_type(const std::string& word, std::span<const int> sizes);

// refusals.cc. Each throws a usage error that gives the spelling to use, or else returns.

/// For a keyword or symbol that only other SQL has, or that means something else there.
void refuse_foreign_syntax(std::string_view word);

void refuse_unknown_function(std::string_view name);

/// For a wrong number of arguments, and for a call that Spark and DuckDB read differently.
void refuse_wrong_calls(const Node& tree);

}  // namespace cleave::sql::spark
