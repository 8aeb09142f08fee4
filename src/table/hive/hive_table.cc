#include "table/hive/hive_table.h"

#include <arrow/util/crc32.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <span>

#include "core/error.h"
#include "core/strings.h"
#include "io/url.h"
#include "write/old_readers.h"

namespace cleave {
namespace {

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
  return enclosed(name, '`');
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

std::string hive_type(const TableColumn& column, const TypePointer& type,
                      const FieldSpeller& spell_field) {
  if (auto name = find_type_name(TypeSystem::kHive, *type, spell_field)) return std::move(*name);
  throw Error(ErrorKind::kUsage,
              fmt::format("a catalog has no type for '{}', which is {}; cast it in `derive`",
                          visible(column.name), visible(column.stored_type())));
}

bool is_partition(const TableShape& shape, const TableColumn& column) {
  return std::ranges::count(shape.partition_by, column.name) > 0;
}

// In a Hive table, Parquet's zoneless timestamps would be shifted by the reader's offset from UTC.
// Hive also refuses `,` and `:` in a column's name, and any punctuation in a struct's field names.
bool needs_spark_table(const HiveTable& table) {
  const TableShape& shape = table.shape;
  const bool may_be_shifted = shape.format == "parquet" && !table.is_for_old_readers;
  return std::ranges::any_of(shape.columns, [&](const TableColumn& column) {
    bool has_odd_field = false;
    hive_type(column, column.type, [&](const std::string& name) {
      has_odd_field |= !is_hive_field_name(name);
      return std::string();
    });
    return has_odd_field || column.name.find_first_of(",:") != std::string::npos ||
           (may_be_shifted && !is_partition(shape, column) &&
            holds_kind(*column.type, ColumnKind::kTimestamp));
  });
}

bool is_hive_table(const HiveTable& table) {
  return table.is_for_hive && !needs_spark_table(table);
}

// Each column's name and type, joined by `between`. Partition columns come last, as in a catalog.
std::vector<std::string> declarations(const HiveTable& table, char between,
                                      const FieldSpeller& spell_name) {
  const TableShape& shape = table.shape;
  const bool has_one_timestamp_type = is_hive_table(table) || shape.format == "orc";
  std::vector<std::string> all;
  const auto declare = [&](const TableColumn& column) {
    const TypePointer type = has_one_timestamp_type ? with_instants(column.type) : column.type;
    all.push_back(spell_name(column.name) + between + hive_type(column, type, spell_name));
  };
  for (const TableColumn& column : shape.columns) {
    if (!is_partition(shape, column)) declare(column);
  }
  for (const std::string& name : shape.partition_by) {
    declare(*std::ranges::find(shape.columns, name, &TableColumn::name));
  }
  return all;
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
  const std::vector<std::string> all = declarations(table, ' ', [&](const std::string& name) {
    if (shape.format == "orc" && name.find('`') != std::string::npos) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("Spark reads an ORC column with a backtick in its name as null; "
                              "rename '{}', or store the table as Parquet",
                              visible(name)));
    }
    return hive_name(name);
  });
  const std::span columns = std::span(all).first(all.size() - shape.partition_by.size());
  const std::span partitions = std::span(all).last(shape.partition_by.size());
  const std::string partitioning =
      partitions.empty() ? "" : fmt::format("\nPARTITIONED BY ({})", fmt::join(partitions, ", "));
  return fmt::format("CREATE EXTERNAL TABLE IF NOT EXISTS {} (\n  {}\n){}\nLOCATION {}",
                     table.quoted_name(), fmt::join(columns, ",\n  "),
                     is_hive_table(table)
                         ? fmt::format("{}\nSTORED AS {}", partitioning, shape.format)
                         : fmt::format("\nUSING {}{}", shape.format, partitioning),
                     location_text(folder));
}

std::string partition_clause(const TableShape& shape, std::string_view folder) {
  std::vector<std::string> pairs;
  for (const std::string_view part : split(folder, "/")) {
    const std::string_view value = part.substr(part.find('=') + 1);
    pairs.push_back(fmt::format("{} = {}", hive_name(shape.partition_by.at(pairs.size())),
                                hive_text(percent_decoded(value))));
  }
  return fmt::format("PARTITION ({})", fmt::join(pairs, ", "));
}

using Statements = std::vector<std::string>;

void add_partitions(const HiveTable& table, const std::map<std::string, std::string>& folders,
                    Statements& statements) {
  if (folders.empty()) return;
  std::string statement = fmt::format("ALTER TABLE {} ADD IF NOT EXISTS", table.quoted_name());
  for (const auto& [partition, folder] : folders) {
    statement += fmt::format("\n{} LOCATION {}", partition_clause(table.shape, partition),
                             location_text(folder));
  }
  statements.push_back(std::move(statement));
}

std::string drop_partition(const HiveTable& table, std::string_view partition) {
  return fmt::format("ALTER TABLE {} DROP IF EXISTS {}", table.quoted_name(),
                     partition_clause(table.shape, partition));
}

// Points the catalog at the current folders. After a run, only one of these statements changes
// anything, so readers see the new version in one step.
void add_switches(const HiveTable& table, const VersionFolders& folders, Statements& statements) {
  const std::string alter = "ALTER TABLE " + table.quoted_name();
  if (table.shape.partition_by.empty()) {
    statements.push_back(alter + " SET LOCATION " + location_text(folders.current.at("")));
    return;
  }
  add_partitions(table, folders.current, statements);
  for (const std::string& partition : folders.replaced) {
    const auto found = folders.current.find(partition);
    statements.push_back(found == folders.current.end()
                             ? drop_partition(table, partition)
                             : fmt::format("{} {} SET LOCATION {}", alter,
                                           partition_clause(table.shape, partition),
                                           location_text(found->second)));
  }
}

Statements creation(const HiveTable& table) {
  Statements all = {"CREATE DATABASE IF NOT EXISTS " + hive_name(table.database)};
  if (table.shape.format == kDeltaFormat) {
    all.push_back(create_statement(table, table.folder));
    return all;
  }
  if (is_remote(table.folder) && !table.versions) {
    throw Error(ErrorKind::kIo, "the folders of the table's version could not be looked up");
  }
  const std::string& location = table.versions && table.shape.partition_by.empty()
                                    ? table.versions->current.at("")
                                    : table.folder;
  all.push_back(fmt::format("{0}\nTBLPROPERTIES ('{1}' = '{3}', '{2}' = '{3}')",
                            create_statement(table, location), kDefinitionProperty,
                            table.new_mark(), table.definition()));
  return all;
}

// Brings the catalog's entry to the table's version. For a local table, `repairs` make its
// partitions match the folders.
void add_updates(const HiveTable& table, const Statements& repairs, Statements& all) {
  const std::string name = table.quoted_name();
  if (table.versions) add_switches(table, *table.versions, all);
  // This also makes a Spark session forget the files that it listed.
  all.push_back(fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('cleave.version' = '{}')", name,
                            table.version));
  if (!table.shape.partition_by.empty()) {
    if (!table.versions) all.insert(all.end(), repairs.begin(), repairs.end());
    std::vector<std::string> columns;
    for (const std::string& column : table.shape.partition_by) columns.push_back(hive_name(column));
    all.push_back(fmt::format("ANALYZE TABLE {} PARTITION ({}) COMPUTE STATISTICS", name,
                              fmt::join(columns, ", ")));
  }
  all.push_back(fmt::format("ANALYZE TABLE {} COMPUTE STATISTICS", name));
}

// In Spark, a backslash continues a comment on the next line. So Spark skips the markers of the
// block comment that hides the statement from Hive.
std::string for_spark_only(std::string_view statement) {
  return fmt::format("/* Hive skips this. */ -- \\\n/*\n{} -- \\\n*/ SELECT 1\n", statement);
}

// SQL has no `if`, so to stop the script at somebody else's table, these statements fail there.
// Hive and Spark 3 fail to unset a property that is missing. Spark 4 does not, and cannot read a
// property in a query, so there we go by the columns and by the file that a row comes from.
void add_guards(const HiveTable& table, const std::string& mark, Statements& all) {
  static const RE2 escaped_in_urls(R"([^\w/-]+)", RE2::Latin1);
  const std::string name = table.quoted_name();
  std::string folder = table.folder;
  RE2::GlobalReplace(&folder, escaped_in_urls, ".+");
  std::string type = hive_text(fmt::format(
      "struct<{}>",
      fmt::join(declarations(table, ':', [](const std::string& own) { return own; }), ",")));
  RE2::GlobalReplace(&type, R"(\*)", R"(\\052)");  // It could end Hive's comment.
  all.push_back(for_spark_only("REFRESH TABLE " + name));
  all.push_back(for_spark_only(fmt::format(
      "SELECT assert_true(\n  lower(typeof(first(own))) = lower({})\n"
      "  AND coalesce(first(file) RLIKE '{}/', true),\n"
      "  'the catalog has another table of this name, or an outdated entry for this one')\n"
      "FROM (SELECT struct(*) AS own, input_file_name() AS file FROM {} LIMIT 1)",
      type, folder, name)));
  all.push_back(fmt::format("ALTER TABLE {} UNSET TBLPROPERTIES ('{}')", name, mark));
  all.push_back(fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('{}' = '{}')", name, mark,
                            table.definition()));
}

// Spark 3.1's MSCK cannot drop partitions, and Hive's fails at a new folder with an escaped value.
// So such partitions are dropped and added by name. Adding is safe only for types whose values a
// catalog keeps as they are written; otherwise MSCK would add the folder a second time.
Statements portable_repairs(const HiveTable& table, const std::set<std::string>& present,
                            const std::set<std::string>& ever) {
  using enum ColumnKind;
  static constexpr ColumnKind kOneSpelling[] = {kString, kInt32, kInt64, kDate};
  const bool can_add = std::ranges::all_of(table.shape.columns, [&](const TableColumn& column) {
    return !is_partition(table.shape, column) ||
           std::ranges::count(kOneSpelling, column_kind(*column.type)) > 0;
  });
  Statements all;
  std::map<std::string, std::string> escaped;
  for (const std::string& partition : ever) {
    if (!present.contains(partition)) {
      all.push_back(drop_partition(table, partition));
    } else if (can_add && partition.find('%') != std::string::npos) {
      escaped[partition] = table.folder + '/' + partition;
    }
  }
  add_partitions(table, escaped, all);
  all.push_back("MSCK REPAIR TABLE " + table.quoted_name());
  return all;
}

}  // namespace

std::string HiveTable::quoted_name() const { return hive_name(database) + '.' + hive_name(table); }

std::string HiveTable::definition() const {
  const std::string statement = create_statement(*this, folder);
  return fmt::format("{:08x}", arrow::internal::crc32(0, statement.data(), statement.size()));
}

std::string HiveTable::new_mark() const {
  return fmt::format("{}.{}", kDefinitionProperty, definition());
}

std::vector<std::string> HiveTable::statements(bool recreates) const {
  Statements all = creation(*this);
  if (recreates) all.insert(all.end() - 1, "DROP TABLE IF EXISTS " + quoted_name());
  if (shape.format != kDeltaFormat) {
    add_updates(*this, {fmt::format("MSCK REPAIR TABLE {} SYNC PARTITIONS", quoted_name())}, all);
  }
  return all;
}

std::string HiveTable::script(const std::string& mark, const std::set<std::string>& present,
                              const std::set<std::string>& ever) const {
  Statements all = creation(*this);
  if (shape.format != kDeltaFormat) {  // A catalog reads all else from a Delta table's log.
    add_guards(*this, mark, all);
    add_updates(*this, portable_repairs(*this, present, ever), all);
  }
  if (versions) {
    all.push_back(fmt::format("INSERT OVERWRITE DIRECTORY {} SELECT 1",
                              location_text(folder + '/' + versions->receipt)));
  }
  return fmt::format("{};\n", fmt::join(all, ";\n"));
}

}  // namespace cleave
