#include "sql/partition_column.h"

#include <arrow/type.h>
#include <arrow/util/string.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/partition_folders.h"
#include "io/url.h"
#include "sql/quote.h"
#include "types/types.h"

namespace cleave::sql {

std::vector<PartitionColumn> partition_columns(const std::vector<std::string>& names) {
  std::vector<PartitionColumn> columns;
  for (std::size_t file = 0; file < names.size(); ++file) {
    for (const auto& [name, value] : partition_folders(names[file])) {
      auto column = std::ranges::find(columns, name, &PartitionColumn::name);
      if (column == columns.end()) {
        column =
            columns.insert(column, {name, std::vector<std::optional<std::string>>(names.size())});
      }
      if (value != kNullPartition) column->values[file] = percent_decoded(value);
    }
  }
  return columns;
}

// A literal cannot hold every byte, and a cast to binary would read its backslashes as escapes.
std::string partition_literal(const std::optional<std::string>& value,
                              const arrow::DataType& type) {
  const bool is_binary = type.id() == arrow::Type::BINARY;
  if (!value) return "NULL";
  if (!is_binary && value->find('\0') == std::string::npos) return literal(*value);
  const std::string bytes = fmt::format("from_hex('{}')", arrow::HexEncode(*value));
  return is_binary ? bytes : fmt::format("decode({})", bytes);
}

std::string value_for_file(const PartitionColumn& column, const arrow::DataType& type,
                           const std::string& file_index) {
  std::vector<std::string> literals;
  literals.reserve(column.values.size());
  for (const auto& value : column.values) {
    literals.push_back(partition_literal(value, type));
  }
  return fmt::format("CAST([{}] AS {}[])[{}::BIGINT + 1]", fmt::join(literals, ", "),
                     type_name(type, TypeSystem::kDuckDb), file_index);
}

}  // namespace cleave::sql
