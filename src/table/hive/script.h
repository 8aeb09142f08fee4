#pragma once

#include <functional>
#include <string>
#include <vector>

#include "table/hive/hive_table.h"

namespace cleave {

/// Rewrites `hive.sql` in the table's history. If `hive` has no name or no shape, it takes those of
/// the last script. A failure becomes one of `notes`. Requires the table's lock, if it has one.
void update_hive_script(Table& table, HiveTable& hive, std::vector<std::string>& notes);

/// Gives `hive` the table's `version_folders`, if it has any, and calls `show`. Such a table has no
/// lock, so `show` may undo what a later run has shown. It is then called again for that version.
void show_newest_version(Table& table, HiveTable& hive, const std::function<void()>& show);

}  // namespace cleave
