// The files that other programs, such as Hive, put into a plain table's folders.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "table/delta/snapshot.h"

namespace cleave::versioned {

/// The data files in a folder, with their sizes, by path.
using ListedFiles = std::map<std::string, std::uint64_t>;

/// Lists each of a table's partition folders that has data files. A table without partitions has
/// one with the empty name.
std::map<std::string, ListedFiles> list_partitions(const Storage& storage,
                                                   const std::vector<std::string>& partition_by);

/// Makes `snapshot` show the files that an adopted table has now. The folders in `unlisted` are no
/// partitions of it.
void take_listed_files(delta::Snapshot& snapshot, const std::set<std::string>& unlisted,
                       const RunFiles& run_files);

/// Gives the files of others that `entry` removes their names for the log; see `renamed_by`.
void rename_others_files(commit_log::RunEntry& entry);

/// Throws a refusal if one of these folders, which a run is about to leave, has a file of
/// another program.
void require_only_own_files(const Storage& storage, const std::set<std::string>& folders);

}  // namespace cleave::versioned
