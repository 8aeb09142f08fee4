#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::sql::spark {

struct Token {
  enum Kind : std::uint8_t {
    kWord,          ///< A name or keyword.
    kBackticked,    ///< A name.
    kText,          ///< 'text'
    kRawText,       ///< r'text'
    kDoubleQuoted,  ///< "text"
    kNumber,
    kSymbol,
    kEnd,
  };

  Kind kind = kEnd;
  std::string text;        ///< Without its quotes.
  std::size_t column = 0;  ///< From 1, in characters.
};

/// The tokens of a Spark expression, with a last one of kind `kEnd`.
std::vector<Token> split_tokens(std::string_view expression);

/// Throws the usage error that refuses an expression. `why` gives the spelling to use.
[[noreturn]] void refuse(const std::string& why);

}  // namespace cleave::sql::spark
