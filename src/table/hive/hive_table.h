#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "table/model/table.h"

namespace cleave {

/// The table property that holds `HiveTable::definition`.
inline constexpr std::string_view kDefinitionProperty = "cleave.definition";

/// One version of a table as a catalog should show it, and the SQL that makes it so. It does no
/// I/O. Its methods throw a usage error for a name or a type that cannot safely be given to a
/// catalog.
struct HiveTable {
  std::string database;
  std::string table;
  std::string folder;                      ///< Absolute, or a URL without credentials.
  std::optional<VersionFolders> versions;  ///< `update_hive` sets it for a versioned table.
  TableShape shape;
  std::uint64_t version = 0;
  /// The Metastore's address, or empty if there is none. Nothing stands for that of the last run.
  std::optional<std::string> metastore;
  /// The name of a property by which the script knows an entry that it may update. It stays while
  /// the columns only grow. `update_hive` sets it.
  std::string mark = std::string(kDefinitionProperty);
  bool is_for_hive = true;  ///< If not, it is for Spark's own catalog.
  bool is_for_old_readers = false;
  bool is_registered_directly = false;  ///< By the run itself, so that nobody needs the script.

  /// Whether Hive can read it. If not, it is defined as a table that only Spark knows.
  [[nodiscard]] bool is_hive_table() const;

  /// With the types that the catalog gives them. Partition columns come last.
  [[nodiscard]] std::vector<TableColumn> catalog_columns() const;

  /// Whether it differs from `earlier` only by wider types and by new columns at the end.
  [[nodiscard]] bool has_grown_from(const HiveTable& earlier) const;

  [[nodiscard]] std::string quoted_name() const;

  /// A hash of the name, columns, format, partitioning and folder.
  [[nodiscard]] std::string definition() const;

  /// The statement by which Spark brings an entry from the definition `old` to this one. Empty
  /// unless that only takes new columns, and Hive would see them too.
  [[nodiscard]] std::string column_addition(std::string_view old) const;

  /// For Spark. These alter whatever table has the name, so the caller must have looked it up. It
  /// has the definition `old`, which is empty if there is no such table or cleave did not make it.
  [[nodiscard]] std::vector<std::string> statements(std::string_view old) const;

  /// Statements that drop no table, and stop at one that lacks the property `mark`. A local table
  /// now has the partitions `present`, and has had those in `ever`. With `has_grown`, the entry
  /// may have fewer or narrower columns.
  [[nodiscard]] std::string script(const std::set<std::string>& present,
                                   const std::set<std::string>& ever, bool has_grown) const;
};

/// Hive's name for `type`, which is that of `column` or stands for it.
std::string hive_type(const TableColumn& column, const TypePointer& type,
                      const FieldSpeller& spell_field);

}  // namespace cleave
