#pragma once

#include <string>

#include "table/log/format.h"
#include "table/versioned/layout.h"

namespace cleave::versioned {

/// The layout of the load's table, or the one that the load will give a new table.
FolderLayout layout_for(const commit_log::NewFiles& load);

/// Drops the files without rows that the table does not need, and gives the others their folders.
/// Where there are version folders, a partition that keeps no old file gets one called
/// `new_folder`.
void arrange_load(const Storage& storage, commit_log::NewFiles& load,
                  const std::string& new_folder);

}  // namespace cleave::versioned
