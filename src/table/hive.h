#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "table/state.h"

namespace cleave {

/// Tells one definition of a table in a catalog from another.
inline constexpr std::string_view kDefinitionProperty = "cleave.definition";

/// The SQL that makes a catalog show one version of a table.
struct HiveTable {
  std::string database;
  std::string table;
  std::string folder;  ///< Absolute.
  TableShape shape;
  std::uint64_t version = 0;
  bool is_for_hive = true;  ///< If not, it is for Spark's own catalog.

  /// These throw a usage error for a name or a type that no catalog can safely be told.
  [[nodiscard]] std::string quoted_name() const;
  [[nodiscard]] std::string definition() const;
  /// They can be run again and again. With `recreates`, they drop the catalog's entry first.
  [[nodiscard]] std::vector<std::string> statements(bool recreates) const;
};

/// Keeps those statements as `hive.sql` in the table's history. If `table` has no name or no shape,
/// they are those of the last script, if there is one. A failure becomes one of `notes`. Requires
/// the table's lock.
void update_hive_script(HiveTable table, std::vector<std::string>& notes);

}  // namespace cleave
