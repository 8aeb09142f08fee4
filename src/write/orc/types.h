#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "write/orc/message.h"

namespace cleave::columnar::orc_format {

enum class TypeKind : std::uint8_t {
  kBoolean = 0,
  kByte = 1,
  kShort = 2,
  kInt = 3,
  kLong = 4,
  kFloat = 5,
  kDouble = 6,
  kString = 7,
  kBinary = 8,
  kTimestamp = 9,
  kList = 10,
  kMap = 11,
  kStruct = 12,
  kDecimal = 14,
  kDate = 15,
  kInstant = 18,
};

/// One of ORC's columns. The whole row is column 0, and each nested value has a column too.
struct Node {
  TypeKind kind;
  std::shared_ptr<arrow::DataType> type;
  std::string column;  ///< The name of the schema's field that it belongs to.
  std::vector<std::uint64_t> children;
};

/// The columns that hold `schema`, parents first, in the types of `in_hive_types`. Throws a usage
/// error if there are none.
std::vector<Node> nodes_for(const arrow::Schema& schema);

Message type_message(const Node& node);

}  // namespace cleave::columnar::orc_format
