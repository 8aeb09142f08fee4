// Tells Hive of a table's new version, by a script and through its Metastore.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "table/hive/hive_table.h"

namespace cleave {

/// The table has changed, but its catalog still shows an earlier version, or a part of this one.
class CatalogOutdated : public Error {
 public:
  CatalogOutdated(std::uint64_t version, std::string_view cause);
};

/// Rewrites `hive.sql` in the table's history, and updates the Metastore if there is one. What
/// `hive` lacks, it takes from the last call. A failure of the script becomes one of `notes`, and
/// one of the Metastore throws `CatalogOutdated`. Requires the table's lock, if it has one.
void update_hive(Table& table, HiveTable& hive, std::vector<std::string>& notes);

/// Gives `hive` the table's `version_folders`, if it has any, and calls `show`. Such a table has no
/// lock, so `show` may undo what a later run has shown. It is then called again for that version.
void show_newest_version(Table& table, HiveTable& hive, const std::function<void()>& show);

}  // namespace cleave
