#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "table/table.h"

namespace cleave::delta {

/// Delta's readers and its VACUUM pass over a folder whose name starts like this.
inline constexpr std::string_view kOwnFolder = "_cleave";

/// Whether the folder has a Delta log, or the runs of a Delta table that is yet to be published.
bool is_table(const std::string& path);

std::unique_ptr<Table> open(const std::string& path, const Control* control, FileOps* files);

}  // namespace cleave::delta
