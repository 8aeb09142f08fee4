#include "table/versioned/versioned.h"

#include <fmt/format.h>

#include <ranges>

#include "core/error.h"
#include "core/strings.h"
#include "table/delta/schema.h"
#include "table/folder/transaction.h"
#include "write/table_folder.h"

namespace cleave::delta {
namespace {

std::string receipts() { return fmt::format("{}/shown", kOwnFolder); }
std::string receipt_name(std::uint64_t run) { return fmt::format("{:08}", run); }

std::uint64_t last_shown_run(const View& view, const Storage& store) {
  const std::vector<std::string> listed = store.list(receipts(), "");
  const std::set<std::string> names(listed.begin(), listed.end());
  for (const Step& step : std::views::reverse(view.steps())) {
    if (names.contains(receipt_name(step.run))) return step.run;
  }
  return 0;
}

void point_at_version(const View& view, Storage& store, HiveTable& table) {
  const Snapshot& snapshot = view.snapshot();
  table.shape = shape_in(snapshot.metadata);
  table.version = view.version();
  VersionFolders folders{.receipt = receipts() + '/' + receipt_name(view.last_change())};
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
  table.shape = view.state().shape;  // With the zones that release 0.1.0 did not record.
}

}  // namespace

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

void show_newest(Storage& store, HiveTable& table,
                 const std::function<void(const Snapshot&)>& show) {
  constexpr int kMostShowings = 10;
  for (int made = 0; made < kMostShowings; ++made) {
    const View view(store, Layout::kVersioned);
    point_at_version(view, store, table);
    show(view.snapshot());
    if (!is_stale(view.snapshot(), store)) return;
  }
  throw Error(ErrorKind::kIo, "other runs kept changing the table");
}

std::set<std::string> files_in_catalog(const View& view, const Storage& store) {
  const std::uint64_t shown = last_shown_run(view, store);
  std::set<std::string> paths;
  for (const Entry* done : view.effective()) {
    if (done->run <= shown && done->run != view.last_change()) continue;
    for (const auto& [path, add] : done->removes) paths.insert(path);
  }
  return paths;
}

void remove_old_receipts(const View& view, Storage& store) {
  const std::string last = receipt_name(last_shown_run(view, store));
  for (const std::string& name : store.list(receipts(), "")) {
    if (is_digit(name.front()) && name < last) store.remove_folder(receipts() + '/' + name);
  }
}

}  // namespace cleave::delta
