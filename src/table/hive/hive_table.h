#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "io/storage/storage.h"
#include "table/model/state.h"

namespace cleave {

/// Tells one definition of a table in a catalog from another.
inline constexpr std::string_view kDefinitionProperty = "cleave.definition";

/// Where the rows of a versioned table lie. A partition is named as its folder: `a=1/b=2`, and
/// empty for a table without any.
struct VersionFolders {
  std::map<std::string, std::string> current;
  std::set<std::string> withdrawn;  ///< Partitions that a catalog may still have in an old folder.
  std::string receipt;  ///< A folder that is made once the catalog has these, for `vacuum` to see.
};

/// The SQL that makes a catalog show one version of a table.
struct HiveTable {
  std::string database;
  std::string table;
  std::string folder;                      ///< Absolute, or a URL without credentials.
  std::string url;                         ///< With them, if `folder` is one.
  std::optional<VersionFolders> versions;  ///< `update_hive_script` sets it for a versioned table.
  TableShape shape;
  std::uint64_t version = 0;
  bool is_for_hive = true;  ///< If not, it is for Spark's own catalog.
  bool is_for_old_readers = false;
  bool is_registered_directly = false;  ///< By the run itself, so that nobody needs the script.

  /// These throw a usage error for a name or a type that no catalog can safely be told.
  [[nodiscard]] std::string quoted_name() const;
  [[nodiscard]] std::string definition() const;
  /// For a caller that has looked the name up, since they alter whatever table has it. With
  /// `recreates`, they drop it first.
  [[nodiscard]] std::vector<std::string> statements(bool recreates) const;
};

/// Keeps `hive.sql` in the table's history: statements that drop no table, and stop at one that was
/// not made from this definition. If `table` has no name or no shape, they are those of the last
/// script, if there is one. A failure becomes one of `notes`. Requires the table's lock, if any.
void update_hive_script(HiveTable& table, std::vector<std::string>& notes);

/// The same for a table with a log, which is in `storage`.
void update_hive_script(HiveTable& table, Storage& storage, std::vector<std::string>& notes);

}  // namespace cleave
