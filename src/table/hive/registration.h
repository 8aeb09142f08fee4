// Keeps a table's entry in the Metastore of `HiveTable::metastore`.
#pragma once

#include "table/hive/hive_table.h"

namespace cleave {

/// Throws a usage error if the Metastore has the table's name for anything that cleave may not
/// update, and an I/O error if it cannot be reached.
void check_metastore_name(const HiveTable& hive, const Control* control);

/// Brings the entry to the table's current version, changing only what differs, and writes the
/// receipt. It stops early if `hive.versions` turns out to be stale.
void register_in_metastore(Table& table, const HiveTable& hive, const Control* control);

}  // namespace cleave
