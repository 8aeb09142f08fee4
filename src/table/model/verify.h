// Checks data files against their recorded sizes and checksums.
#pragma once

#include "table/model/table.h"

namespace cleave {

/// What is wrong with the file at `path` as a copy of `file`, if anything: "is missing".
std::optional<std::string> damage_of(const Storage& storage, const std::string& path,
                                     const DataFile& file);

/// Checks the files of `state`, which lie in `storage` where `locate` says.
Verification verify_files(const TableState& state, const Storage& storage, const Control* control,
                          const LocateFile& locate = &DataFile::path);

/// Throws if `found` has a fault, so that `version` cannot be restored. `whose` precedes the fault.
void require_restorable(std::uint64_t version, const Verification& found,
                        std::string_view whose = "");

}  // namespace cleave
