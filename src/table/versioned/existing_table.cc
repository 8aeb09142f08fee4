#include "table/versioned/existing_table.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "core/strings.h"
#include "io/metastore/metastore.h"
#include "io/partition_folders.h"
#include "io/storage/file_ops.h"
#include "table/hive/entry.h"

namespace cleave {
namespace {

[[noreturn]] void refuse_existing(const metastore::Table& table, std::string_view why) {
  throw Error(ErrorKind::kUsage,
              fmt::format("cleave cannot load into {}.{}, since {}. Load another table, and copy "
                          "its rows with Hive's INSERT",
                          visible(table.database), visible(table.name), why));
}

// Empty for any format but these two.
std::string_view plain_format_of(const metastore::FileFormat& format) {
  if (format.input == "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat") return "orc";
  if (format.input == "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat")
    return "parquet";
  return "";
}

void require_plain_files(const metastore::Table& table) {
  const std::string provider = lower_case(table.parameter("spark.sql.sources.provider"));
  const std::string_view format = plain_format_of(table.format);
  if (format.empty() || (!provider.empty() && provider != "hive" && provider != format))
    refuse_existing(table, "it is not stored as plain ORC or Parquet");
  if (!table.bucket_columns.empty() ||
      !table.parameter("spark.sql.sources.schema.numBuckets").empty()) {
    refuse_existing(table, "it is bucketed");
  }
  if (table.has_skew_folders) refuse_existing(table, "it keeps skewed values in folders");
}

FixedColumn fixed_column(const metastore::Table& table, const metastore::Column& column,
                         std::string_view format) {
  static const RE2 bounded_text(R"((?i)(?:var)?char\((\d+)\))");
  FixedColumn fixed{{column.name, arrow::utf8()}};
  if (RE2::FullMatch(column.type, bounded_text, &fixed.most_characters)) return fixed;
  fixed.column.type = parse_hive_type(column.type);
  if (!fixed.column.type) {
    refuse_existing(table, fmt::format("its column '{}' has the type {}", visible(column.name),
                                       visible(column.type, 80)));
  }
  // Hive's one kind of timestamp is a wall-clock time in ORC, and an instant in Parquet.
  if (format == "orc") {
    fixed.column.type = replace_kind(fixed.column.type, ColumnKind::kInstant, [](const auto&) {
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    });
  }
  return fixed;
}

// A metastore may drop the zero of `month=01`.
bool is_same_value(const metastore::Column& key, std::string one, std::string other) {
  if (key.type.ends_with("int")) {
    for (std::string* number : {&one, &other}) number->erase(0, number->find_first_not_of('0'));
  }
  return one == other;
}

// cleave finds a partition's files, and its values, by the name of its folder.
std::string folder_of(const metastore::Table& table, const std::string& location,
                      const metastore::Partition& partition) {
  const std::string folder = path_below(location, partition.location).value_or("");
  const auto named = partition_folders(path_in(folder, "file"));
  bool is_usual =
      named.size() == partition.values.size() && split(folder, "/").size() == named.size();
  for (std::size_t at = 0; is_usual && at < named.size(); ++at) {
    is_usual = equals_ignoring_case(named[at].first, table.partition_keys[at].name) &&
               is_same_value(table.partition_keys[at], percent_decoded(named[at].second),
                             partition.values[at]);
  }
  if (!is_usual) {
    refuse_existing(table, fmt::format("its partition {} is at '{}', and not in the folder of "
                                       "that name below the table's",
                                       visible(partition.name), visible(partition.location)));
  }
  if (partition.format.input != table.format.input) {
    refuse_existing(table,
                    fmt::format("its partition {} is in another format", visible(partition.name)));
  }
  return folder;
}

}  // namespace

void respell(std::string& name, const std::vector<std::string>& spellings) {
  for (const std::string& spelling : spellings) {
    if (equals_ignoring_case(name, spelling)) name = spelling;
  }
}

void ExistingTable::spell_as(const std::vector<std::string>& names) {
  for (FixedColumn& fixed : columns) respell(fixed.column.name, names);
  for (std::string& column : partition_by) respell(column, names);
}

TableShape ExistingTable::shape() const {
  TableShape shape{.format = format, .partition_by = partition_by};
  for (const FixedColumn& fixed : columns) shape.columns.push_back(fixed.column);
  // As in every table, the provenance comes last.
  std::ranges::stable_partition(
      shape.columns, [](const TableColumn& column) { return !is_provenance_column(column.name); });
  return shape;
}

std::optional<ExistingTable> find_existing_table(const CatalogName& name, const std::string& folder,
                                                 const Control* control) {
  constexpr std::string_view kLocalScheme = "file:";
  metastore::Metastore catalog(name.metastore, control);
  const std::optional<metastore::Table> table = catalog.find_table(name.database, name.table);
  if (!table || is_own_entry(*table)) return std::nullopt;
  std::string location = location_of(*table);
  if (location.starts_with(kLocalScheme))
    location = std::filesystem::path(location.substr(kLocalScheme.size())).lexically_normal();
  if (!folder.empty()) location = folder;
  require_entry_of(location, *table);
  require_plain_files(*table);
  ExistingTable existing{
      .name = name, .location = location, .format = std::string(plain_format_of(table->format))};
  for (const auto* columns : {&table->columns, &table->partition_keys}) {
    for (const metastore::Column& column : *columns)
      existing.columns.push_back(fixed_column(*table, column, existing.format));
  }
  for (const metastore::Column& key : table->partition_keys)
    existing.partition_by.push_back(key.name);
  if (existing.partition_by.empty()) return existing;
  for (const metastore::Partition& partition : catalog.partitions(*table))
    existing.partitions.insert(folder_of(*table, location, partition));
  return existing;
}

}  // namespace cleave
