#include "table/hive.h"

#include <arrow/util/crc32.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/strings.h"
#include "io/url.h"
#include "table/change.h"
#include "table/delta/versioned.h"
#include "table/file_ops.h"
#include "table/history.h"
#include "table/json.h"
#include "write/partitioned.h"
#include "write/table_folder.h"

namespace cleave {
namespace {

constexpr const char* kScriptFile = "hive.sql";
constexpr const char* kScriptSourceFile = "hive.json";

// Clients cut a script at semicolons and fill in ${...} before they parse it, and within backticks
// neither has an escape.
std::string hive_name(const std::string& name) {
  static const RE2 unsafe(R"([;\x00-\x1f]|\$\{)");
  if (!is_utf8(name) || RE2::PartialMatch(name, unsafe)) {
    throw Error(ErrorKind::kUsage,
                fmt::format("a catalog cannot safely be given the name '{}'; use one without a "
                            "semicolon, ${{ or a control character",
                            visible(name)));
  }
  return fmt::format("`{}`", fmt::join(split(name, "`"), "``"));
}

std::string hive_text(std::string_view text) {
  std::string out = "'";
  for (const char c : text) {
    const bool is_plain = static_cast<unsigned char>(c) >= ' ' &&
                          !std::ranges::count(std::string_view("'\"`\\;$"), c);
    out += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<int>(c));
  }
  return out + "'";
}

std::string hive_type(const TableColumn& column, bool has_zoneless_type) {
  static const RE2 word_pattern(R"(([a-z]\w*)([^a-z]*))");
  static const std::map<std::string_view, std::string_view> renamed = {
      {"long", "bigint"},
      {"int8", "tinyint"},
      {"int16", "smallint"},
      {"timestamp_utc", "timestamp"}};
  static const RE2 known("string|int|float|double|boolean|date|timestamp|binary|decimal|array|map");
  std::string type;
  std::string_view rest = column.type;
  for (std::string word, marks; RE2::Consume(&rest, word_pattern, &word, &marks); type += marks) {
    if (!renamed.contains(word) && !RE2::FullMatch(word, known)) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("a catalog has no type for '{}', which is {}; cast it in `derive`",
                              visible(column.name), visible(column.type)));
    }
    type += renamed.contains(word) ? renamed.at(word) : word;
    if (word == "timestamp" && has_zoneless_type) type += "_ntz";
  }
  return type;
}

bool is_partition(const TableShape& shape, const TableColumn& column) {
  return std::ranges::count(shape.partition_by, column.name) > 0;
}

// As a Hive table, Parquet's zoneless timestamps would be shifted by the reader's offset from UTC.
// Nor can such a table have these marks in a name.
bool needs_spark_table(const TableShape& shape) {
  static const RE2 zoneless(R"(\btimestamp\b)");
  return std::ranges::any_of(shape.columns, [&](const TableColumn& column) {
    return column.name.find_first_of(",:") != std::string::npos ||
           (shape.format == "parquet" && !is_partition(shape, column) &&
            RE2::PartialMatch(column.type, zoneless));
  });
}

std::string partition_names(const TableShape& shape) {
  std::vector<std::string> names(shape.partition_by.size());
  std::ranges::transform(shape.partition_by, names.begin(), hive_name);
  return fmt::to_string(fmt::join(names, ", "));
}

std::string location_text(const std::string& folder) {
  return hive_text(is_remote(folder) ? folder : "file:" + folder);
}

std::string create_statement(const HiveTable& table, const std::string& folder) {
  const TableShape& shape = table.shape;
  if (shape.format == kDeltaFormat) {
    return fmt::format("CREATE TABLE IF NOT EXISTS {} USING delta LOCATION {}", table.quoted_name(),
                       location_text(folder));
  }
  const bool is_hive = table.is_for_hive && !needs_spark_table(shape);
  const auto declare = [&](const TableColumn& column) {
    if (shape.format == "orc" && column.name.find('`') != std::string::npos) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("Spark reads an ORC column with a backtick in its name as null; "
                              "rename '{}', or store the table as Parquet",
                              visible(column.name)));
    }
    return hive_name(column.name) + ' ' + hive_type(column, !is_hive && shape.format != "orc");
  };
  std::vector<std::string> columns;
  for (const TableColumn& column : shape.columns) {
    if (!is_partition(shape, column)) columns.push_back(declare(column));
  }
  std::vector<std::string> partitions;
  for (const std::string& name : shape.partition_by) {
    partitions.push_back(declare(*std::ranges::find(shape.columns, name, &TableColumn::name)));
  }
  const std::string partitioning =
      partitions.empty() ? "" : fmt::format("\nPARTITIONED BY ({})", fmt::join(partitions, ", "));
  return fmt::format("CREATE EXTERNAL TABLE IF NOT EXISTS {} (\n  {}\n){}\nLOCATION {}",
                     table.quoted_name(), fmt::join(columns, ",\n  "),
                     is_hive ? fmt::format("{}\nSTORED AS {}", partitioning, shape.format)
                             : fmt::format("\nUSING {}{}", shape.format, partitioning),
                     location_text(folder));
}

std::string partition_clause(const TableShape& shape, std::string_view folder) {
  std::vector<std::string> pairs;
  for (const std::string_view part : split(folder, "/")) {
    const std::string_view value = part.substr(part.find('=') + 1);
    pairs.push_back(
        fmt::format("{} = {}", hive_name(shape.partition_by.at(pairs.size())),
                    value == kNullPartition ? "NULL" : hive_text(percent_decoded(value))));
  }
  return fmt::format("PARTITION ({})", fmt::join(pairs, ", "));
}

// After a run, all but one of these change nothing, and that one is the switch.
void add_switches(const HiveTable& table, const VersionFolders& folders,
                  std::vector<std::string>& statements) {
  const std::string alter = "ALTER TABLE " + table.quoted_name();
  if (table.shape.partition_by.empty()) {
    statements.push_back(alter + " SET LOCATION " + location_text(folders.current.at("")));
    return;
  }
  std::string additions;
  for (const auto& [partition, folder] : folders.current) {
    additions += fmt::format("\n{} LOCATION {}", partition_clause(table.shape, partition),
                             location_text(folder));
  }
  if (!additions.empty()) statements.push_back(alter + " ADD IF NOT EXISTS" + additions);
  for (const std::string& partition : folders.withdrawn) {
    const std::string clause = partition_clause(table.shape, partition);
    const auto found = folders.current.find(partition);
    statements.push_back(
        found == folders.current.end()
            ? fmt::format("{} DROP IF EXISTS {}", alter, clause)
            : fmt::format("{} {} SET LOCATION {}", alter, clause, location_text(found->second)));
  }
}

// Whoever runs the script may have skipped earlier ones, so once the definition has changed, every
// later script makes the entry anew.
void write_script(HiveTable table, Storage& storage, const std::string& history) {
  const auto replace_if_changed = [&](const std::string& path, const std::string& text) {
    if (storage.get(path) != text) storage.put(path, text);
  };
  const Json last = Json::parse(storage.get(history + kScriptSourceFile).value_or("{}"));
  if (table.table.empty()) {
    table.database = last.value("database", "");
    table.table = last.value("table", "");
  }
  if (table.shape.columns.empty() && last.contains("state")) {
    table.shape = shape_in_state(last.at("state"));
  }
  if (table.table.empty() || table.shape.columns.empty()) return;
  const std::string name = table.quoted_name();
  const std::string definition = table.definition();
  const bool recreates = last.value("name", "") == name &&
                         (last.at("recreates") == true || last.at("definition") != definition);
  const Json source = {
      {"database", table.database}, {"table", table.table},   {"name", name},
      {"definition", definition},   {"recreates", recreates}, {"state", state_with(table.shape)}};
  replace_if_changed(history + kScriptSourceFile, dump(source) + '\n');
  std::vector<std::string> statements = table.statements(recreates);
  if (table.versions) {
    statements.push_back(fmt::format("INSERT OVERWRITE DIRECTORY {} SELECT 1",
                                     location_text(storage.at(table.versions->receipt))));
  }
  replace_if_changed(history + kScriptFile, fmt::format("{};\n", fmt::join(statements, ";\n")));
}

void keep_script(HiveTable& table, Storage& storage, const std::string& history,
                 std::vector<std::string>& notes) {
  try {
    if (!storage.is_local() && table.shape.format != kDeltaFormat &&
        delta::layout_in(storage) == delta::Layout::kVersioned) {
      return delta::show_newest(storage, table,
                                [&](const auto&) { write_script(table, storage, history); });
    }
    return write_script(table, storage, history);
  } catch (const std::exception& fault) {
    notes.push_back(fmt::format("{} was not written: {}", kScriptFile, fault.what()));
  }
  try {
    storage.remove(history + kScriptFile);  // It would describe another version.
  } catch (const Error& fault) {
    notes.emplace_back(fault.what());
  }
}

}  // namespace

std::string HiveTable::quoted_name() const { return hive_name(database) + '.' + hive_name(table); }

std::string HiveTable::definition() const {
  const std::string statement = create_statement(*this, folder);
  return fmt::format("{:08x}", arrow::internal::crc32(0, statement.data(), statement.size()));
}

std::vector<std::string> HiveTable::statements(bool recreates) const {
  const std::string name = quoted_name();
  std::vector<std::string> all = {"CREATE DATABASE IF NOT EXISTS " + hive_name(database)};
  if (recreates) all.push_back("DROP TABLE IF EXISTS " + name);
  if (shape.format == kDeltaFormat) {
    all.push_back(create_statement(*this, folder));  // The log has all else.
    return all;
  }
  if (is_remote(folder) && !versions) {
    throw Error(ErrorKind::kIo, "the folders of the table's version could not be looked up");
  }
  const std::string& location =
      versions && shape.partition_by.empty() ? versions->current.at("") : folder;
  all.push_back(fmt::format("{}\nTBLPROPERTIES ('{}' = '{}')", create_statement(*this, location),
                            kDefinitionProperty, definition()));
  if (versions) add_switches(*this, *versions, all);
  // This also makes a Spark session forget the files that it listed.
  all.push_back(
      fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('cleave.version' = '{}')", name, version));
  if (!shape.partition_by.empty()) {
    if (!versions) all.push_back(fmt::format("MSCK REPAIR TABLE {} SYNC PARTITIONS", name));
    all.push_back(fmt::format("ANALYZE TABLE {} PARTITION ({}) COMPUTE STATISTICS", name,
                              partition_names(shape)));
  }
  all.push_back(fmt::format("ANALYZE TABLE {} COMPUTE STATISTICS", name));
  return all;
}

void update_hive_script(HiveTable& table, std::vector<std::string>& notes) {
  const auto storage = open_storage(is_remote(table.folder) ? table.url : table.folder, nullptr);
  if (!storage->is_local() || delta::layout_in(*storage)) {
    return update_hive_script(table, *storage, notes);
  }
  keep_script(table, *open_storage(History(table.folder).root(), nullptr), "", notes);
}

void update_hive_script(HiveTable& table, Storage& storage, std::vector<std::string>& notes) {
  keep_script(table, storage, fmt::format("{}/", kOwnFolder), notes);
}

}  // namespace cleave
