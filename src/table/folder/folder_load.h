#pragma once

#include <memory>

#include "io/storage/file_ops.h"
#include "table/folder/history.h"
#include "table/table.h"

namespace cleave {

/// `Table::begin` for a table in a plain folder.
std::unique_ptr<Load> begin_folder_load(const History& history, FileOps& files,
                                        const Control* control);

}  // namespace cleave
