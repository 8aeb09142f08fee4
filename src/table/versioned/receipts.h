// What a catalog has been told of a table. Whoever updates the catalog leaves a receipt: a folder
// that is named by the last run that it shows.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "table/log/view.h"

namespace cleave::versioned {

/// The committed runs after the last receipt, newest first.
std::vector<const commit_log::RunEntry*> unshown_runs(const Storage& storage,
                                                      const commit_log::View& view);

/// The partitions, named as their folders, that have gained or lost a file in one of `runs`.
std::set<std::string> partitions_changed_by(std::span<const commit_log::RunEntry* const> runs);

/// For an adopted table, this has only the partitions that cleave has changed since the last
/// receipt.
VersionFolders folders_for_catalog(Storage& storage,
                                   const std::shared_ptr<const commit_log::View>& view);

/// Takes out of `unused` what the last change removed, and all that left since the last receipt.
void keep_shown_files(const Storage& storage, const commit_log::View& view,
                      std::set<std::string>& unused, std::vector<std::string>& notes);

/// Only the last receipt is ever needed.
void drop_old_receipts(Storage& storage, const commit_log::View& view);

}  // namespace cleave::versioned
