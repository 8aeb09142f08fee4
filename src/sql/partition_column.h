#pragma once

#include <arrow/type_fwd.h>

#include <optional>
#include <string>
#include <vector>

namespace cleave::sql {

struct PartitionColumn {
  std::string name;
  std::vector<std::optional<std::string>> values;  ///< One for each file.
};

/// `names` are the files' paths below the folder from which `column=value` folders count.
std::vector<PartitionColumn> partition_columns(const std::vector<std::string>& names);

/// A constant that gives `value` if it is cast to `type`.
std::string partition_literal(const std::optional<std::string>& value, const arrow::DataType& type);

/// An expression for the value in the file whose number, from 0, the expression `file_index` gives.
std::string value_for_file(const PartitionColumn& column, const arrow::DataType& type,
                           const std::string& file_index);

}  // namespace cleave::sql
