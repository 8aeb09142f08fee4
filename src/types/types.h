#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

/// Reads a type by its Spark name, such as `decimal(12,2)` or `map<string,int>`. Throws a usage
/// error. A `timestamp` comes back zoneless; the text decides whether it stays so.
std::shared_ptr<arrow::DataType> parse_type(std::string_view name);

/// Throws a usage error for a type that no delimited field can have.
void refuse_unless_flat(const arrow::DataType& type);

/// A type's Spark name, or Arrow's for a type that `parse_type` does not know.
std::string type_name(const arrow::DataType& type);

/// Whether `type` is a timestamp with a zone.
bool is_instant(const arrow::DataType& type);

struct DeclaredColumn {
  std::string name;
  std::shared_ptr<arrow::DataType> type;
};

/// Reads `name:type,...`, or Spark's `name type, ...`. Backticks protect a name.
std::vector<DeclaredColumn> parse_schema(std::string_view text);

}  // namespace cleave
