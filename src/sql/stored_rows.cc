#include "sql/stored_rows.h"

#include <arrow/util/uri.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "core/strings.h"
#include "sql/quote.h"
#include "sql/relations.h"
#include "write/partitioned.h"

namespace cleave::sql {
namespace {

// Both languages spell the other types alike.
std::string duckdb_type(std::string type) {
  RE2::GlobalReplace(&type, "timestamp_utc", "timestamptz");
  while (RE2::GlobalReplace(&type, "array<([^<>]*)>", R"(\1[])") +
             RE2::GlobalReplace(&type, "(map|struct)<([^<>]*)>", R"(\1(\2))") >
         0) {
  }
  return type;
}

std::string unescaped_folder_text(std::string text) {
  RE2::GlobalReplace(&text, R"(\+)", "%2B");  // Not a space, as it would be in a URL.
  return arrow::util::UriUnescape(text);
}

struct PartitionColumn {
  std::string name;
  std::vector<std::string> literals;  // One for each file.
};

std::vector<PartitionColumn> partition_columns(const std::string& root,
                                               const std::vector<std::string>& paths) {
  std::vector<PartitionColumn> columns;
  for (std::size_t file = 0; file < paths.size(); ++file) {
    const auto below = std::filesystem::path(paths[file]).lexically_relative(root).parent_path();
    for (const std::string folder : below) {
      const std::size_t equals = folder.find('=');
      if (equals == std::string::npos || equals == 0) continue;
      const std::string name = unescaped_folder_text(folder.substr(0, equals));
      auto column = std::ranges::find(columns, name, &PartitionColumn::name);
      if (column == columns.end()) {
        column = columns.insert(column, {name, std::vector<std::string>(paths.size(), "NULL")});
      }
      const std::string value = folder.substr(equals + 1);
      if (value != kNullPartition) column->literals[file] = literal(unescaped_folder_text(value));
    }
  }
  return columns;
}

std::string value_for_file(const PartitionColumn& column, const std::string& type) {
  return fmt::format("CAST([{}] AS {}[])[{}::BIGINT + 1]", fmt::join(column.literals, ", "), type,
                     kFileIndex);
}

}  // namespace

std::string file_list(const std::vector<std::string>& paths) {
  std::vector<std::string> items;
  for (std::string path : paths) {
    path = std::filesystem::absolute(path);
    RE2::GlobalReplace(&path, R"([*?\[])", R"([\0])");
    items.push_back(literal(path));
  }
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string stored_rows(Scans& scans, const std::string& root,
                        const std::vector<std::string>& paths, const TableShape& shape) {
  const std::vector<PartitionColumn> partitions = partition_columns(root, paths);
  const bool is_orc = shape.format == "orc";
  std::vector<std::string> items;
  for (const auto& [name, type] : shape.columns) {
    const auto partition = std::ranges::find(partitions, name, &PartitionColumn::name);
    std::string value = identifier(name);
    if (paths.empty()) value = "NULL::" + duckdb_type(type);
    if (partition != partitions.end()) value = value_for_file(*partition, duckdb_type(type));
    // ORC has one kind of timestamp, in nanoseconds.
    if (is_orc && type.starts_with("timestamp") && partition == partitions.end()) {
      value += "::TIMESTAMP";
      if (type == "timestamp_utc") value += " AT TIME ZONE 'UTC'";
    }
    items.push_back(fmt::format("{} AS {}", value, identifier(name)));
  }
  if (shape.columns.empty()) {
    items.push_back(is_orc ? fmt::format("* EXCLUDE ({})", kFileIndex) : "*");
    for (const PartitionColumn& column : partitions) {
      items.push_back(value_for_file(column, "VARCHAR") + " AS " + identifier(column.name));
    }
  }
  const std::string select = fmt::format("SELECT {}", fmt::join(items, ", "));
  if (paths.empty()) return select + " WHERE false";
  if (is_orc) return select + " FROM " + scans.add(orc_relation(paths));
  return fmt::format("{} FROM read_parquet({}, hive_partitioning = false, union_by_name = {})",
                     select, file_list(paths), shape.columns.empty());
}

}  // namespace cleave::sql
