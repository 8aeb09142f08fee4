#include "sql/stored_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "core/strings.h"
#include "io/url.h"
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
      const std::string name = percent_decoded(folder.substr(0, equals));
      auto column = std::ranges::find(columns, name, &PartitionColumn::name);
      if (column == columns.end()) {
        column = columns.insert(column, {name, std::vector<std::string>(paths.size(), "NULL")});
      }
      const std::string value = folder.substr(equals + 1);
      if (value != kNullPartition) column->literals[file] = literal(percent_decoded(value));
    }
  }
  return columns;
}

std::string value_for_file(const PartitionColumn& column, const std::string& type,
                           const std::string& file_index) {
  return fmt::format("CAST([{}] AS {}[])[{}::BIGINT + 1]", fmt::join(column.literals, ", "), type,
                     file_index);
}

struct FileScan {
  std::string source;
  std::string file_index;  // An expression for each row's file, from 0.
  std::string stored_columns = "*";
};

FileScan scan_files(Connection& connection, Scans& scans, const std::vector<std::string>& paths,
                    const TableShape& shape) {
  if (paths.empty()) return {"(SELECT 1 WHERE false)"};
  const std::string without_index = fmt::format("* EXCLUDE ({})", kFileIndex);
  if (shape.format == "orc") return {scans.add(orc_relation(paths)), kFileIndex, without_index};
  const std::string call =
      fmt::format("read_parquet({}, hive_partitioning = false, union_by_name = {}",
                  file_list(paths), shape.columns.empty());
  if (connection.text_of(fmt::format("SELECT count(*)::VARCHAR FROM (DESCRIBE FROM {})) WHERE "
                                     "lower(column_name) = 'file_index'",
                                     call)) == "0") {
    return {call + ")", "file_index"};
  }
  // A stored column hides DuckDB's own of that name, so the files are told by their paths.
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const std::string& path : paths)
    names.push_back(literal(std::filesystem::absolute(path).string()));
  return {fmt::format("{}, filename = '{}')", call, kFileIndex),
          fmt::format("(list_position([{}], {}) - 1)", fmt::join(names, ", "), kFileIndex),
          without_index};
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

std::string stored_rows(Connection& connection, Scans& scans, const std::string& root,
                        const std::vector<std::string>& paths, const TableShape& shape) {
  const std::vector<PartitionColumn> partitions = partition_columns(root, paths);
  const FileScan scan = scan_files(connection, scans, paths, shape);
  const bool is_orc = shape.format == "orc";
  std::vector<std::string> items;
  for (const auto& [name, type] : shape.columns) {
    const auto partition = std::ranges::find(partitions, name, &PartitionColumn::name);
    std::string value = identifier(name);
    if (paths.empty()) value = "NULL::" + duckdb_type(type);
    if (partition != partitions.end())
      value = value_for_file(*partition, duckdb_type(type), scan.file_index);
    // ORC has one kind of timestamp, in nanoseconds.
    if (is_orc && type.starts_with("timestamp") && partition == partitions.end()) {
      value += "::TIMESTAMP";
      if (type == "timestamp_utc") value += " AT TIME ZONE 'UTC'";
    }
    items.push_back(fmt::format("{} AS {}", value, identifier(name)));
  }
  if (shape.columns.empty()) {
    items.push_back(scan.stored_columns);
    for (const PartitionColumn& column : partitions) {
      items.push_back(value_for_file(column, "VARCHAR", scan.file_index) + " AS " +
                      identifier(column.name));
    }
  }
  return fmt::format("SELECT {} FROM {}", fmt::join(items, ", "), scan.source);
}

std::string delta_rows(Connection& connection, Scans& scans, const std::vector<std::string>& paths,
                       const TableState& state) {
  const std::vector<std::string>& partition_by = state.shape.partition_by;
  std::vector<PartitionColumn> partitions(partition_by.size());
  for (const auto& [path, file] : state.files) {
    for (std::size_t at = 0; at < partitions.size(); ++at) {
      const std::optional<std::string>& value = file.partition[at];
      partitions[at].literals.push_back(value ? literal(*value) : "NULL");
    }
  }
  std::vector<std::string> items;
  std::vector<std::string> nulls;
  for (const auto& [name, type] : state.shape.columns) {
    const std::size_t at = std::ranges::find(partition_by, name) - partition_by.begin();
    std::string value = identifier(name);
    if (at < partitions.size())
      value = value_for_file(partitions[at], duckdb_type(type), "cleave_place");
    items.push_back(fmt::format("{} AS {}", value, identifier(name)));
    const bool is_plain = type.find("struct") == std::string::npos && !type.starts_with("int8");
    nulls.push_back(
        fmt::format("NULL{} AS {}", is_plain ? "::" + duckdb_type(type) : "", identifier(name)));
  }
  // Another writer may have added a column that some files lack, or all.
  const std::string no_rows = fmt::format("SELECT {} WHERE false", fmt::join(nulls, ", "));
  if (paths.empty()) return no_rows;
  const FileScan scan = scan_files(connection, scans, paths, {});
  return fmt::format("SELECT {} FROM (SELECT {}, {} AS cleave_place FROM {} UNION ALL BY NAME {})",
                     fmt::join(items, ", "), scan.stored_columns, scan.file_index, scan.source,
                     no_rows);
}

}  // namespace cleave::sql
