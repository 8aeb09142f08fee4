// The SQL of `HiveTable`.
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
#include "table/hive/hive_table.h"

namespace cleave {
namespace {

constexpr std::size_t kManyPartitions = 500;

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

// Each column's name and type, joined by `between`.
std::vector<std::string> declarations(const HiveTable& table, char between,
                                      const FieldSpeller& spell_name) {
  std::vector<std::string> all;
  for (const TableColumn& column : table.catalog_columns())
    all.push_back(spell_name(column.name) + between + hive_type(column, column.type, spell_name));
  return all;
}

// The declarations of all but the partition columns, from the one at `first` on.
std::string data_columns(const HiveTable& table, std::size_t first = 0) {
  std::vector<std::string> all = declarations(table, ' ', hive_name);
  all.resize(all.size() - table.shape.partition_by.size());
  return fmt::format("({})", fmt::join(std::span(all).subspan(first), ", "));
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
                     table.is_hive_table()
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

// A statement for each partition would take hours for thousands of them. A single one for all would
// outlast the timeout of the Metastore's client.
void add_in_batches(const std::string& start, const std::vector<std::string>& clauses,
                    std::string_view separator, Statements& statements) {
  for (std::size_t at = 0; at < clauses.size(); at += kManyPartitions) {
    const std::size_t count = std::min(kManyPartitions, clauses.size() - at);
    statements.push_back(
        fmt::format("{}{}", start, fmt::join(std::span(clauses).subspan(at, count), separator)));
  }
}

void add_partitions(const HiveTable& table, const std::map<std::string, std::string>& folders,
                    Statements& statements) {
  std::vector<std::string> clauses;
  for (const auto& [partition, folder] : folders) {
    clauses.push_back(fmt::format("{} LOCATION {}", partition_clause(table.shape, partition),
                                  location_text(folder)));
  }
  add_in_batches(fmt::format("ALTER TABLE {} ADD IF NOT EXISTS\n", table.quoted_name()), clauses,
                 "\n", statements);
}

void drop_partitions(const HiveTable& table, const std::vector<std::string>& partitions,
                     Statements& statements) {
  std::vector<std::string> clauses;
  for (const std::string& partition : partitions)
    clauses.push_back(partition_clause(table.shape, partition));
  add_in_batches(fmt::format("ALTER TABLE {} DROP IF EXISTS ", table.quoted_name()), clauses, ",\n",
                 statements);
}

// Points the catalog at the current folders. SQL can switch only one partition at a time.
void add_switches(const HiveTable& table, const VersionFolders& folders, Statements& statements) {
  const std::string alter = "ALTER TABLE " + table.quoted_name();
  if (table.shape.partition_by.empty()) {
    statements.push_back(alter + " SET LOCATION " + location_text(folders.current.at("")));
    return;
  }
  add_partitions(table, folders.current, statements);
  std::vector<std::string> gone;
  for (const std::string& partition : folders.replaced) {
    const auto found = folders.current.find(partition);
    if (found == folders.current.end()) {
      gone.push_back(partition);
    } else {
      statements.push_back(fmt::format("{} {} SET LOCATION {}", alter,
                                       partition_clause(table.shape, partition),
                                       location_text(found->second)));
    }
  }
  drop_partitions(table, gone, statements);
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
                            create_statement(table, location), kDefinitionProperty, table.mark,
                            table.definition()));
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
  if (!table.shape.partition_by.empty() && !table.versions)
    all.insert(all.end(), repairs.begin(), repairs.end());
}

// These read the whole table.
void add_analysis(const HiveTable& table, Statements& all) {
  const std::string name = table.quoted_name();
  if (!table.shape.partition_by.empty()) {
    std::vector<std::string> columns;
    for (const std::string& column : table.shape.partition_by) columns.push_back(hive_name(column));
    all.push_back(fmt::format("ANALYZE TABLE {} PARTITION ({}) COMPUTE STATISTICS", name,
                              fmt::join(columns, ", ")));
  }
  all.push_back(fmt::format("ANALYZE TABLE {} COMPUTE STATISTICS", name));
}

std::string setting_definition(const HiveTable& table, std::string_view definition) {
  return fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('{}' = '{}')", table.quoted_name(),
                     kDefinitionProperty, definition);
}

// In Spark, a backslash continues a comment on the next line. So Spark skips the markers of the
// block comment that hides the statement from Hive.
std::string for_spark_only(std::string_view statement) {
  return fmt::format("/* Hive skips this. */ -- \\\n/*\n{} -- \\\n*/ SELECT 1\n", statement);
}

// The opposite, for a statement of one line.
std::string for_hive_only(std::string_view statement) {
  return fmt::format("/* Spark skips this. */ -- \\\n{} /*\nSELECT 1 -- \\\n*/\n", statement);
}

// SQL has no `if`, so to stop the script at somebody else's table, these statements fail there.
// Hive and Spark 3 fail to unset a property that is missing. Spark 4 does not, and cannot read a
// property in a query, so there we go by the columns and by the file that a row comes from.
void add_guards(const HiveTable& table, Statements& all) {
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
  all.push_back(fmt::format("ALTER TABLE {} UNSET TBLPROPERTIES ('{}')", name, table.mark));
  all.push_back(fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('{}' = '{}')", name, table.mark,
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
    return std::ranges::count(table.shape.partition_by, column.name) == 0 ||
           std::ranges::count(kOneSpelling, column_kind(*column.type)) > 0;
  });
  Statements all;
  std::vector<std::string> gone;
  std::map<std::string, std::string> escaped;
  for (const std::string& partition : ever) {
    if (!present.contains(partition)) {
      gone.push_back(partition);
    } else if (can_add && partition.find('%') != std::string::npos) {
      escaped[partition] = table.folder + '/' + partition;
    }
  }
  drop_partitions(table, gone, all);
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

// Spark adds columns to the table alone, and Hive would show nulls for them in old partitions.
std::string HiveTable::column_addition(std::string_view old) const {
  constexpr std::size_t kMostNewColumns = 100;  // Each try spells all the columns.
  if (shape.format == kDeltaFormat || (is_hive_table() && !shape.partition_by.empty())) return "";
  HiveTable earlier = *this;
  earlier.shape.columns = catalog_columns();
  const std::size_t count = shape.columns.size() - shape.partition_by.size();
  for (std::size_t added = 1; added < count && added <= kMostNewColumns; ++added) {
    const std::size_t kept = count - added;
    earlier.shape.columns.erase(earlier.shape.columns.begin() + static_cast<std::ptrdiff_t>(kept));
    if (earlier.definition() != old || earlier.is_hive_table() != is_hive_table()) continue;
    return fmt::format("ALTER TABLE {} ADD COLUMNS {}", quoted_name(), data_columns(*this, kept));
  }
  return "";
}

std::vector<std::string> HiveTable::statements(std::string_view old) const {
  Statements all = creation(*this);
  // An entry without a definition was not made by cleave, and dropping it might delete the data.
  if (!old.empty() && old != definition()) {
    if (const std::string addition = column_addition(old); addition.empty()) {
      all.insert(all.end() - 1, "DROP TABLE IF EXISTS " + quoted_name());
    } else {  // If the run dies between these, the next one finds no definition that it knows.
      all.insert(all.end(), {setting_definition(*this, "changing"), addition,
                             setting_definition(*this, definition())});
    }
  }
  if (shape.format != kDeltaFormat) {
    add_updates(*this, {fmt::format("MSCK REPAIR TABLE {} SYNC PARTITIONS", quoted_name())}, all);
    add_analysis(*this, all);
  }
  return all;
}

std::string HiveTable::script(const std::set<std::string>& present,
                              const std::set<std::string>& ever, bool has_grown) const {
  Statements all = creation(*this);
  if (shape.format != kDeltaFormat) {  // A catalog reads all else from a Delta table's log.
    add_guards(*this, all);
    if (has_grown && is_hive_table()) {
      all.push_back(for_hive_only(fmt::format("ALTER TABLE {} REPLACE COLUMNS {}{}", quoted_name(),
                                              data_columns(*this),
                                              shape.partition_by.empty() ? "" : " CASCADE")));
    }
    if (has_grown) all.push_back(setting_definition(*this, definition()));
    add_updates(*this, portable_repairs(*this, present, ever), all);
    if ((versions ? versions->current.size() : present.size()) <= kManyPartitions) {
      add_analysis(*this, all);
    } else {  // Spark only lists the files for this, but Hive would alter every partition.
      all.push_back(
          for_spark_only(fmt::format("ANALYZE TABLE {} COMPUTE STATISTICS NOSCAN", quoted_name())));
    }
  }
  if (versions) {
    all.push_back(fmt::format("INSERT OVERWRITE DIRECTORY {} SELECT 1",
                              location_text(folder + '/' + versions->receipt)));
  }
  return fmt::format("{};\n", fmt::join(all, ";\n"));
}

}  // namespace cleave
