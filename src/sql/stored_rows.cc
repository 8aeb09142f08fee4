#include "sql/stored_rows.h"

#include <arrow/table.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "core/arrow_check.h"
#include "sql/partition_column.h"
#include "sql/quote.h"
#include "types/types.h"

namespace cleave::sql {
namespace {

struct FileScan {
  std::string source;
  std::string file_index;  // An expression for each row's file, from 0.
  std::string stored_columns = "*";
};

FileScan scan_with_index(std::string source) {
  return {std::move(source), kFileIndex, fmt::format("* EXCLUDE ({})", kFileIndex)};
}

FileScan scan_parquet(Connection& connection, const std::vector<std::string>& paths,
                      bool may_differ) {
  const std::string call =
      fmt::format("read_parquet({}, hive_partitioning = false, union_by_name = {}",
                  file_list(paths), may_differ);
  if (connection.text_of(fmt::format("SELECT count(*)::VARCHAR FROM (DESCRIBE FROM {})) WHERE "
                                     "lower(column_name) = 'file_index'",
                                     call)) == "0") {
    return {call + ")", "file_index"};
  }
  // A stored column named file_index hides DuckDB's, so each row's file is found by its path.
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const std::string& path : paths)
    names.push_back(literal(std::filesystem::absolute(path).string()));
  FileScan scan = scan_with_index(fmt::format("{}, filename = '{}')", call, kFileIndex));
  scan.file_index =
      fmt::format("(list_position([{}], {}) - 1)", fmt::join(names, ", "), kFileIndex);
  return scan;
}

// Scans files of any writer. Those whose instants need the same repair are scanned as a group and
// repaired first, since DuckDB would otherwise merge their types with those of the other files.
FileScan scan_any_parquet(Connection& connection, const std::vector<std::string>& paths,
                          const arrow::Schema* declared) {
  std::vector<std::pair<std::string, std::vector<std::size_t>>> groups;
  for (std::size_t file = 0; file < paths.size(); ++file) {
    const std::string repair = instants_repair(paths[file], declared);
    auto group = std::ranges::find(groups, repair, [](const auto& one) { return one.first; });
    if (group == groups.end()) group = groups.insert(group, {repair, {}});
    group->second.push_back(file);
  }
  if (groups.size() == 1 && groups[0].first.empty()) return scan_parquet(connection, paths, true);
  std::vector<std::string> queries;
  for (const auto& [repair, files] : groups) {
    std::vector<std::string> own_paths;
    own_paths.reserve(files.size());
    for (const std::size_t file : files) own_paths.push_back(paths[file]);
    const FileScan scan = scan_parquet(connection, own_paths, true);
    queries.push_back(fmt::format("SELECT {} {}, [{}][{}::BIGINT + 1] AS {} FROM {}",
                                  scan.stored_columns, repair, fmt::join(files, ", "),
                                  scan.file_index, kFileIndex, scan.source));
  }
  return scan_with_index(fmt::format("({})", fmt::join(queries, " UNION ALL BY NAME ")));
}

std::string plain_table_rows(Connection& connection, const ReadableVersion& version) {
  const auto& [state, paths, declared_schema] = version;
  const auto names = std::views::keys(state.files);
  const std::vector<PartitionColumn> partitions = partition_columns({names.begin(), names.end()});
  FileScan scan{"(SELECT 1 WHERE false)"};
  // Files for old readers hold instants as INT96.
  const bool has_times = std::ranges::any_of(state.shape.columns, [](const TableColumn& column) {
    return holds_timestamps(*column.type);
  });
  if (!paths.empty()) {
    scan = has_times ? scan_any_parquet(connection, paths, nullptr)
                     : scan_parquet(connection, paths, false);
  }
  std::vector<std::string> items;
  for (const auto& [name, type] : state.shape.columns) {
    const auto partition = std::ranges::find(partitions, name, &PartitionColumn::name);
    std::string value = identifier(name);
    if (paths.empty()) value = "NULL::" + type_name(*type, TypeSystem::kDuckDb);
    if (partition != partitions.end()) value = value_for_file(*partition, *type, scan.file_index);
    items.push_back(fmt::format("{} AS {}", value, identifier(name)));
  }
  return fmt::format("SELECT {} FROM {}", fmt::join(items, ", "), scan.source);
}

// The log gives the partitions. An instant without a zone is taken to be in the query's, as in
// Spark.
std::string delta_rows(Connection& connection, Scans& scans, const ReadableVersion& version) {
  const auto& [state, paths, schema] = version;
  // The union starts with the table's schema and no rows, since another writer may have added a
  // column that some or all files lack.
  const std::string no_rows =
      "FROM " + scans.add(table_relation(*unwrap(arrow::Table::MakeEmpty(schema))));
  if (paths.empty()) return no_rows;
  const std::vector<std::string>& partition_by = state.shape.partition_by;
  std::vector<std::string> items;
  for (const auto& field : schema->fields()) {
    const std::string& name = field->name();
    const std::size_t at = std::ranges::find(partition_by, name) - partition_by.begin();
    std::string value = identifier(name);
    if (at < partition_by.size()) {
      PartitionColumn column;
      for (const auto& [path, file] : state.files) column.values.push_back(file.partition[at]);
      value = value_for_file(column, *field->type(), "cleave_place");
    }
    items.push_back(fmt::format("{} AS {}", value, identifier(name)));
  }
  const FileScan scan = scan_any_parquet(connection, paths, schema.get());
  return fmt::format("SELECT {} FROM ({} UNION ALL BY NAME SELECT {}, {} AS cleave_place FROM {})",
                     fmt::join(items, ", "), no_rows, scan.stored_columns, scan.file_index,
                     scan.source);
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

std::string file_rows(Connection& connection, Scans& scans, const std::string& root,
                      const std::vector<std::string>& paths, const std::string& format) {
  const FileScan scan = format == "orc" ? scan_with_index(scans.add(orc_relation(paths)))
                                        : scan_any_parquet(connection, paths, nullptr);
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const std::filesystem::path path : paths) names.push_back(path.lexically_relative(root));
  std::vector<std::string> items{scan.stored_columns};
  for (const PartitionColumn& column : partition_columns(names)) {
    items.push_back(fmt::format("{} AS {}", value_for_file(column, *arrow::utf8(), scan.file_index),
                                identifier(column.name)));
  }
  return fmt::format("SELECT {} FROM {}", fmt::join(items, ", "), scan.source);
}

std::string table_rows(Connection& connection, Scans& scans, const ReadableVersion& version) {
  return version.declared_schema ? delta_rows(connection, scans, version)
                                 : plain_table_rows(connection, version);
}

}  // namespace cleave::sql
