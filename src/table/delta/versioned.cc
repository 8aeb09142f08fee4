#include "table/delta/versioned.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/strings.h"
#include "table/delta/schema.h"
#include "table/transaction.h"

namespace cleave::delta {

void move_to_new_folder(std::vector<DataFile>& files, std::uint64_t run, std::string_view run_id) {
  for (DataFile& file : files) {
    file.path.insert(file.path.rfind('/') + 1, fmt::format("v{:08}-{}/", run, run_id.substr(0, 8)));
  }
}

void require_one_switch(const Entry& entry) {
  // Other columns make the catalog's entry anew in any case.
  if (entry.change.kind == Change::Kind::kRollback && entry.metadata != entry.metadata_before)
    return;
  std::set<std::string> partitions;
  for (const Adds* files : {&entry.adds, &entry.removes}) {
    for (const auto& [path, add] : *files) partitions.emplace(partition_folder_of(path));
  }
  partitions.erase("");
  if (partitions.size() <= 1) return;
  throw Error(ErrorKind::kRefused,
              fmt::format("this changes {} ({}), and a catalog switches them one by one, so it "
                          "would not be atomic. {}",
                          counted(partitions.size(), "partition"),
                          first_few({partitions.begin(), partitions.end()}),
                          entry.change.kind == Change::Kind::kRollback
                              ? "Go back one version at a time"
                              : "Load one partition in each run, or use `storage_format: delta`"));
}

void point_at_version(const View& view, Storage& store, HiveTable& table) {
  const Snapshot& snapshot = view.snapshot();
  table.shape = shape_in(snapshot.metadata);
  table.version = view.version();
  VersionFolders folders;
  for (const auto& [path, add] : snapshot.files) {
    folders.current[std::string(partition_folder_of(path))] = store.at(parent_of(path));
  }
  if (!table.shape.partition_by.empty()) {
    for (const Entry* done : view.effective()) {
      if (done->removes.empty() || shape_in(done->metadata_before) != table.shape) continue;
      for (const auto& [path, add] : done->removes) {
        folders.withdrawn.emplace(partition_folder_of(path));
      }
    }
  } else if (folders.current.empty()) {
    store.put("empty/_SUCCESS", "");  // Readers fail on a folder that is missing.
    folders.current[""] = store.at("empty");
  }
  table.versions = std::move(folders);
}

}  // namespace cleave::delta
