#include "table/versioned/arrange.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/strings.h"
#include "table/delta/values.h"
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

// Others may spell a partition's folder in another way, such as `Month=01`. A new one gets the
// metastore's names, which are in lower case.
void use_existing_folders(NewFiles& load) {
  const TableShape& shape = load.sink.shape();
  std::map<PartitionValues, std::string_view> folders;
  for (const auto& [path, file] : load.state.files) {
    if (!file.was_rewritten) folders[file.partition] = parent_of(path);
  }
  for (DataFile& file : load.files) {
    if (file.is_copy() || shape.partition_by.empty()) continue;
    const Json action = {{"partitionValues", delta::partition_json(file.path, shape)}};
    const auto old = folders.find(delta::partition_of(action, shape));
    std::string folder;
    for (const std::string_view part : split(parent_of(file.path), "/")) {
      const std::size_t equals = part.find('=');
      folder = path_in(folder, lower_case(part.substr(0, equals)).append(part.substr(equals)));
    }
    file.path = path_in(old != folders.end() ? old->second : folder, name_of(file.path));
  }
}

// The version folders that the load leaves behind, and those of partitions that are new to cleave.
// Hive may have inserted rows into either.
std::set<std::string> folders_left(const NewFiles& load, const KeptFolders& kept) {
  std::set<std::string> left;
  for (const std::string& path : load.removed) {
    if (!kept.contains(partition_folder_of(path))) left.emplace(parent_of(path));
  }
  for (const DataFile& file : load.files) {
    const std::string_view partition = partition_folder_of(file.path);
    if (adds_to_table(load.plan.mode) && !partition.empty() && !kept.contains(partition))
      left.emplace(partition);
  }
  return left;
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
  if (layout == FolderLayout::kVersionFolders)
    require_only_own_files(storage, folders_left(load, kept));
  renew_empty_file(load, !kept.empty());
  if (layout == FolderLayout::kAdopted) {
    use_existing_folders(load);
    require_listed_partitions(storage, load);
  }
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
