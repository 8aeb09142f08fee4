#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::sql::spark {

using Type = std::shared_ptr<arrow::DataType>;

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

}  // namespace cleave::sql::spark
