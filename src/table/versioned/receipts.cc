#include "table/versioned/receipts.h"

#include <fmt/format.h>

#include <ranges>

#include "core/strings.h"
#include "table/versioned/layout.h"

namespace cleave::versioned {
namespace {

using commit_log::RunEntry;
using commit_log::View;

constexpr const char* kReceipts = "_cleave/shown";

std::string receipt_name(std::uint64_t run) { return fmt::format("{:08}", run); }

std::uint64_t last_receipt(const Storage& storage, const View& view) {
  const std::vector<std::string> listed = storage.list(kReceipts, "");
  const std::set<std::string> names(listed.begin(), listed.end());
  for (const commit_log::CommittedRun& done : std::views::reverse(view.committed())) {
    if (names.contains(receipt_name(done.run))) return done.run;
  }
  return 0;
}

std::vector<const RunEntry*> runs_after(const View& view, std::uint64_t run) {
  std::vector<const RunEntry*> runs;
  for (const commit_log::CommittedRun& done : std::views::reverse(view.committed())) {
    if (done.run > run) runs.push_back(&view.entry(done.run));
  }
  return runs;
}

}  // namespace

std::vector<const RunEntry*> unshown_runs(const Storage& storage, const View& view) {
  return runs_after(view, last_receipt(storage, view));
}

std::set<std::string> partitions_changed_by(std::span<const RunEntry* const> runs) {
  std::set<std::string> partitions;
  for (const RunEntry* done : runs) {
    for (const commit_log::FileActions* files : {&done->adds, &done->removes}) {
      for (const auto& [path, add] : *files) partitions.emplace(partition_folder_of(path));
    }
  }
  return partitions;
}

VersionFolders folders_for_catalog(Storage& storage, const std::shared_ptr<const View>& view) {
  VersionFolders folders{.shape = view->state().shape,
                         .version = view->version(),
                         .receipt = path_in(kReceipts, receipt_name(view->last_change())),
                         .is_stale = [view] { return view->snapshot().is_stale(); }};
  const FolderLayout layout = layout_in(view->snapshot().metadata);
  const auto location_of = [&](std::string_view folder) {
    return folder.empty() ? storage.root() : storage.at(folder);
  };
  for (const auto& [path, add] : view->snapshot().files)
    folders.current[std::string(partition_folder_of(path))] = location_of(parent_of(path));
  if (folders.shape.partition_by.empty()) {
    if (!folders.current.empty()) return folders;
    const bool has_versions = layout == FolderLayout::kVersionFolders;
    if (has_versions) storage.put_if_absent("empty/_SUCCESS", "");  // Readers need a folder.
    folders.current[""] = location_of(has_versions ? "empty" : "");
  } else if (layout == FolderLayout::kAdopted) {
    folders.replaced = partitions_changed_by(unshown_runs(storage, *view));
    std::erase_if(folders.current, [&](const auto& partition) {
      return !folders.replaced.contains(partition.first);
    });
  } else {
    // A slow run may undo in the catalog what the last few have shown, and then shows those again.
    constexpr std::uint64_t kRunsThatMayOverlap = 16;
    const std::uint64_t shown = last_receipt(storage, *view);
    for (const RunEntry* done : runs_after(*view, shown - std::min(shown, kRunsThatMayOverlap))) {
      if (done->removes.empty() ||
          recorded_shape(done->metadata_before).partition_by != folders.shape.partition_by) {
        continue;
      }
      for (const auto& [path, add] : done->removes)
        folders.replaced.emplace(partition_folder_of(path));
    }
  }
  return folders;
}

void keep_shown_files(const Storage& storage, const View& view, std::set<std::string>& unused,
                      std::vector<std::string>& notes) {
  std::vector<const RunEntry*> runs = unshown_runs(storage, view);
  if (view.last_change() > 0) runs.push_back(&view.entry(view.last_change()));
  std::size_t kept = 0;
  for (const RunEntry* done : runs) {
    for (const auto& [path, add] : done->removes) kept += unused.erase(path);
  }
  if (kept == 0) return;
  notes.push_back(
      fmt::format("kept {} that the catalog may still show; they go once it has a later version",
                  counted(kept, "replaced file")));
}

void drop_old_receipts(Storage& storage, const View& view) {
  const std::string last = receipt_name(last_receipt(storage, view));
  for (const std::string& name : storage.list(kReceipts, "")) {
    if (is_digit(name.front()) && name < last) storage.remove_folder(path_in(kReceipts, name));
  }
}

}  // namespace cleave::versioned
