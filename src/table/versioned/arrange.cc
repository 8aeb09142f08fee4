#include "table/versioned/arrange.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/strings.h"
#include "table/versioned/adoption.h"
#include "table/versioned/others_files.h"

namespace cleave::versioned {
namespace {

using commit_log::NewFiles;

/// For each partition that keeps some of its files with rows, their folder.
using KeptFolders = std::map<std::string_view, std::string_view>;

KeptFolders kept_folders(const NewFiles& load) {
  KeptFolders kept;
  if (load.plan.mode == LoadMode::kOverwrite) return kept;
  for (const auto& [path, file] : load.state.files) {
    if (!file.is_empty && !file.was_rewritten && !std::ranges::binary_search(load.removed, path))
      kept[partition_folder_of(path)] = parent_of(path);
  }
  if (load.plan.mode != LoadMode::kOverwritePartitions) return kept;
  for (const DataFile& file : load.files) {
    if (!file.is_empty && !file.is_copy()) kept.erase(partition_folder_of(file.path));
  }
  return kept;
}

// A table without partitions or rows has one empty file, which tells readers the columns and gives
// a catalog a folder to point at.
void renew_empty_file(NewFiles& load, bool keeps_rows) {
  const bool needs_one = !keeps_rows && std::ranges::all_of(load.files, &DataFile::is_empty) &&
                         load.sink.shape().partition_by.empty() &&
                         layout_for(load) != FolderLayout::kAdopted;
  if (!needs_one) std::erase_if(load.files, [](const DataFile& file) { return file.is_empty; });
  for (const auto& [path, file] : load.state.files) {
    if (file.is_empty) load.removed.push_back(path);
  }
  std::ranges::sort(load.removed);
}

void require_listed_partitions(const Storage& storage, const NewFiles& load) {
  const std::set<std::string> unlisted = unlisted_folders(load.metadata);
  for (const DataFile& file : load.files) {
    const std::string folder(parent_of(file.path));
    if (!unlisted.contains(folder)) continue;
    throw Error(ErrorKind::kRefused,
                fmt::format("'{}' has files but is no partition of the table, perhaps since that "
                            "was dropped. This load would bring their rows back. Move the folder "
                            "away, or add the partition in Hive",
                            visible(storage.at(folder))));
  }
}

}  // namespace

FolderLayout layout_for(const NewFiles& load) {
  if (!load.metadata.empty()) return layout_in(load.metadata);
  return load.plan.has_catalog ? FolderLayout::kVersionFolders : FolderLayout::kInPlace;
}

void arrange_load(const Storage& storage, NewFiles& load, const std::string& new_folder) {
  const KeptFolders kept = kept_folders(load);
  const FolderLayout layout = layout_for(load);
  if (layout == FolderLayout::kVersionFolders) {
    std::set<std::string> left;
    for (const std::string& path : load.removed) {
      if (!kept.contains(partition_folder_of(path))) left.emplace(parent_of(path));
    }
    require_only_own_files(storage, left);
  }
  renew_empty_file(load, !kept.empty());
  if (layout == FolderLayout::kAdopted) require_listed_partitions(storage, load);
  if (layout != FolderLayout::kVersionFolders) return;
  for (DataFile& file : load.files) {
    const std::string_view partition = partition_folder_of(file.path);
    const auto old = kept.find(partition);
    file.path =
        path_in(old != kept.end() ? std::string(old->second) : path_in(partition, new_folder),
                name_of(file.path));
  }
}

}  // namespace cleave::versioned
