#include "table/versioned/others_files.h"

#include <fmt/format.h>

#include <utility>

#include "core/strings.h"
#include "table/delta/encoding.h"
#include "table/delta/values.h"
#include "table/versioned/layout.h"
#include "table/versioned/placement.h"

namespace cleave::versioned {
namespace {

// Hive skips these names, and files without bytes. EMR marks a folder with such a file.
bool is_data(const FolderEntry& entry) {
  return !entry.name.starts_with('_') && !entry.name.starts_with('.') && entry.size != 0;
}

std::vector<std::vector<FolderEntry>> data_in(const Storage& storage,
                                              const std::vector<std::string>& folders) {
  std::vector<std::vector<FolderEntry>> found(folders.size());
  storage.for_each(folders.size(), [&](std::size_t at) {
    found[at] = storage.entries(folders[at]);
    std::erase_if(found[at], std::not_fn(is_data));
  });
  return found;
}

// A run that has committed may not have moved the files that it took out of the table yet.
std::set<std::string> files_on_their_way_out(const delta::Snapshot& snapshot,
                                             const RunFiles& run_files) {
  std::set<std::string> paths;
  std::map<std::uint64_t, std::vector<std::string>> renamed;
  for (const auto& [path, remove] : snapshot.tombstones) {
    paths.insert(path);
    if (Renaming renaming = renaming_of(path); renaming.run > 0)
      renamed[renaming.run].push_back(std::move(renaming.path));
  }
  if (!renamed.empty() && !has_placed_files(run_files, renamed.rbegin()->first))
    paths.insert(renamed.rbegin()->second.begin(), renamed.rbegin()->second.end());
  return paths;
}

}  // namespace

std::map<std::string, ListedFiles> list_partitions(const Storage& storage,
                                                   const std::vector<std::string>& partition_by) {
  std::vector<std::string> folders{""};
  for (const std::string& column : partition_by) {
    const std::vector<std::string> above = std::exchange(folders, {});
    for (std::size_t at = 0; const auto& entries : data_in(storage, above)) {
      for (const auto& [name, size] : entries) {
        if (!size && lower_case(name).starts_with(lower_case(column) + '='))
          folders.push_back(path_in(above[at], name));
      }
      ++at;
    }
  }
  std::map<std::string, ListedFiles> partitions;
  for (std::size_t at = 0; const auto& entries : data_in(storage, folders)) {
    const std::string& folder = folders[at++];
    for (const auto& [name, size] : entries) {
      const std::string path = path_in(folder, name);
      if (size) {
        partitions[folder][path] = *size;
      } else if (!data_in(storage, {path})[0].empty()) {
        throw Error(ErrorKind::kUsage,
                    fmt::format("'{}' is a folder among a table's data files, which some readers "
                                "enter and others skip. Move its files up, or out of the table",
                                visible(storage.at(path))));
      }
    }
  }
  return partitions;
}

void take_listed_files(delta::Snapshot& snapshot, const std::set<std::string>& unlisted,
                       const RunFiles& run_files) {
  const Storage& storage = *snapshot.storage;
  const TableShape shape = recorded_shape(snapshot.metadata);
  const std::set<std::string> leaving = files_on_their_way_out(snapshot, run_files);
  const bool is_placed = has_placed_files(run_files, snapshot.last_run());
  const commit_log::FileActions logged = std::exchange(snapshot.files, {});
  for (const auto& [folder, files] : list_partitions(storage, shape.partition_by)) {
    if (unlisted.contains(folder)) continue;
    for (const auto& [path, size] : files) {
      if (leaving.contains(path)) continue;
      const auto known = has_own_name(path) ? logged.find(path) : logged.end();
      snapshot.files[path] =
          known != logged.end()
              ? known->second
              : delta::add_action_for(path, size, delta::partition_json(path, shape));
    }
  }
  if (is_placed) return;
  std::vector<std::string> awaited;
  for (const auto& [path, add] : logged) {
    if (has_own_name(path) && !snapshot.files.contains(path) &&
        !unlisted.contains(std::string(parent_of(path)))) {
      awaited.push_back(path);
    }
  }
  storage.for_each(awaited.size(), [&](std::size_t at) {
    if (!storage.size_of(aside_path(awaited[at])) && !storage.size_of(awaited[at]))
      awaited[at].clear();
  });
  for (const std::string& path : awaited) {
    if (!path.empty()) snapshot.files[path] = logged.at(path);
  }
}

void rename_others_files(commit_log::RunEntry& entry) {
  for (const auto& [path, add] : std::exchange(entry.removes, {})) {
    const std::string renamed = has_own_name(path) ? path : renamed_by(entry.run, path);
    entry.removes[renamed] =
        renamed == path ? add
                        : delta::add_action_for(renamed, add.at("size"), add.at("partitionValues"));
  }
}

void require_only_own_files(const Storage& storage, const std::set<std::string>& folders) {
  const std::vector<std::string> all(folders.begin(), folders.end());
  std::vector<std::string> foreign;
  for (std::size_t at = 0; const auto& entries : data_in(storage, all)) {
    for (const FolderEntry& entry : entries) {
      if (entry.size && !has_own_name(entry.name))
        foreign.push_back(storage.at(path_in(all[at], entry.name)));
    }
    ++at;
  }
  if (foreign.empty()) return;
  throw Error(ErrorKind::kRefused,
              fmt::format("another program added {} to the table, and this change would drop its "
                          "rows. Move that out of the table, and load it with cleave",
                          first_few(foreign)));
}

}  // namespace cleave::versioned
