// Gives a log to a Hive table that cleave did not create. The metastore stays the authority on the
// table's columns and partitions, and its folders on its files.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "table/delta/snapshot.h"
#include "table/versioned/existing_table.h"

namespace cleave {

/// Whether `storage` has a table that cleave created, whatever a metastore says of it.
bool holds_own_table(Storage& storage);

/// Starts the log, or records in it where the metastore is and how a contract spells the `names` of
/// columns. Spells those of `table` in the same way, or else as the log does.
void adopt_table(Storage& storage, ExistingTable& table, const std::vector<std::string>& names,
                 bool dry_run);

namespace versioned {

/// The folders of an adopted table that have files, but that its metastore does not list. Dropping
/// a partition leaves such a folder.
std::set<std::string> unlisted_folders(const Json& metadata);

/// Commits what others have changed in the metastore. It has yet to learn of the partitions in
/// `awaited` from cleave, and with `awaits_columns` of the log's columns.
void follow_metastore(const delta::Snapshot& snapshot, const std::set<std::string>& awaited,
                      bool awaits_columns);

}  // namespace versioned
}  // namespace cleave
