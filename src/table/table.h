// Opens a table, in whichever format it has.
#pragma once

#include "table/model/table.h"

namespace cleave {

/// Whether `path` may be a table's: it is a folder, or a URL with a table's log below it.
bool may_be_table(const std::string& path, const Control* control = nullptr);

/// Changes nothing, so the table need not exist. Tests pass `files` to make operations fail.
std::unique_ptr<Table> open_table(const std::string& path, const Control* control = nullptr,
                                  FileOps* files = nullptr);

/// The same for a contract. Throws if the folder holds a table of another `storage_format`.
std::unique_ptr<Table> open_table_as(std::string_view storage_format, const std::string& path,
                                     const Control* control = nullptr);

/// As `open_table`, but throws unless the table exists.
std::unique_ptr<Table> open_existing_table(const std::string& path,
                                           const Control* control = nullptr);

/// Notes what a commit must know of `files`, so that the driver need not read them. They still lie
/// in the local `folder`.
void describe_for_driver(std::vector<StagedFile>& files, const std::string& folder,
                         std::string_view storage_format);

}  // namespace cleave
