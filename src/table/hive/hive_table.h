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

/// Writes the SQL that makes a catalog show one version of a table. It does no I/O. Its methods
/// throw a usage error for a name or a type that cannot safely be given to a catalog.
struct HiveTable {
  std::string database;
  std::string table;
  std::string folder;                      ///< Absolute, or a URL without credentials.
  std::optional<VersionFolders> versions;  ///< `update_hive_script` sets it for a versioned table.
  TableShape shape;
  std::uint64_t version = 0;
  bool is_for_hive = true;  ///< If not, it is for Spark's own catalog.
  bool is_for_old_readers = false;
  bool is_registered_directly = false;  ///< By the run itself, so that nobody needs the script.

  [[nodiscard]] std::string quoted_name() const;

  /// A hash of the name, columns, format, partitioning and folder.
  [[nodiscard]] std::string definition() const;

  /// The name of a property that only a catalog entry made from this definition has.
  [[nodiscard]] std::string new_mark() const;

  /// These alter whatever table has the name, so the caller must have looked it up. With
  /// `recreates`, they drop it first.
  [[nodiscard]] std::vector<std::string> statements(bool recreates) const;

  /// Statements that drop no table, and stop at one that lacks the property `mark`. A local table
  /// now has the partitions `present`, and has had those in `ever`.
  [[nodiscard]] std::string script(const std::string& mark, const std::set<std::string>& present,
                                   const std::set<std::string>& ever) const;
};

}  // namespace cleave
