#include "table/versioned/placement.h"

#include <fmt/format.h>

#include <set>
#include <utility>
#include <vector>

#include "table/versioned/layout.h"

namespace cleave::versioned {
namespace {

using commit_log::RunEntry;
using commit_log::View;

constexpr std::string_view kPlacedFile = "placed";

/// Moves the files that one committed run added or removed, as the newest version wants them.
class Placement {
 public:
  Placement(Storage& storage, const View& view) : storage_(storage), view_(view) {}

  // Files leave first, so that a reader never sees a row twice.
  void place(const RunEntry& done) {
    const std::vector<std::pair<std::string, std::string>> out = leaving(done);
    storage_.for_each(out.size(), [&](std::size_t at) {
      if (move_if_present(out[at].first, out[at].second)) storage_.remove(out[at].first);
    });
    std::vector<std::string> in;
    for (const commit_log::FileActions* files : {&done.adds, &done.removes}) {
      for (const auto& [path, add] : *files) {
        if (is_current(path) && !is_in_folder_of(path, done.change.run_id)) in.push_back(path);
      }
    }
    // On S3 a slow run may yet delete what a rollback has brought back, so then the copy stays.
    const bool keeps_copy =
        done.run != view_.last_change() || done.change.kind != Change::Kind::kLoad;
    storage_.for_each(in.size(), [&](std::size_t at) {
      const std::string aside = aside_path(in[at]);
      if (!storage_.size_of(in[at])) move_if_present(aside, in[at]);
      if (!keeps_copy) storage_.remove(aside);
    });
  }

 private:
  [[nodiscard]] bool is_current(const std::string& path) const {
    return view_.snapshot().files.contains(path);
  }

  // Pairs of where a file is and where it belongs.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> leaving(
      const RunEntry& done) const {
    const bool has_versions = layout_in(done.metadata) == FolderLayout::kVersionFolders;
    std::set<std::string> paths;
    for (const commit_log::FileActions* files : {&done.adds, &done.removes}) {
      for (const auto& [path, add] : *files) paths.insert(path);
    }
    // A rollback may return to a version folder, which has gained files since that version.
    if (has_versions && done.change.kind == Change::Kind::kRollback) {
      std::set<std::string_view> returning;
      for (const auto& [path, add] : done.adds) returning.insert(parent_of(path));
      for (const RunEntry* earlier : view_.committed_entries()) {
        for (const auto& [path, add] : earlier->adds) {
          if (returning.contains(parent_of(path))) paths.insert(path);
        }
      }
    }
    std::set<std::string_view> in_use;
    for (const auto& [path, add] : view_.snapshot().files) in_use.insert(parent_of(path));
    std::vector<std::pair<std::string, std::string>> moves;
    for (const std::string& path : paths) {
      // A version folder that was replaced stays whole for the queries that still read it.
      if (is_current(path) || (has_versions && !in_use.contains(parent_of(path)))) continue;
      const Renaming renaming = renaming_of(path);
      if (renaming.run != done.run) {
        moves.emplace_back(path, aside_path(path));
      } else if (done.run == view_.last_change() &&
                 storage_.size_of(renaming.path) == done.removes.at(path).at("size")) {
        moves.emplace_back(renaming.path, aside_path(path));
      }
    }
    return moves;
  }

  // Returns false if the file is not at `from`, or if another run has moved it meanwhile.
  bool move_if_present(const std::string& from, const std::string& to) {
    if (!storage_.size_of(from)) return false;
    try {
      storage_.move(from, to);
    } catch (const Error&) {
      if (storage_.size_of(from) || !storage_.size_of(to)) throw;
      return false;
    }
    return true;
  }

  Storage& storage_;
  const View& view_;
};

}  // namespace

// The name has no extension, so that a search for `**/*.parquet` skips it.
std::string aside_path(const std::string& path) {
  return fmt::format("{}/aside/{}-aside", kOwnFolder, path);
}

bool has_placed_files(const RunFiles& files, std::uint64_t run) {
  return run == 0 || files.storage().size_of(files.run_file(run, kPlacedFile));
}

// Each run places the files of the one before it first, so only the last can have moves left.
// Without a lock, a later run may commit while these are made, and want some of them undone.
void place_last_change(const commit_log::Log& log) {
  const commit_log::Format& format = log.format();
  auto view = log.view();
  const std::uint64_t run = view->last_change();
  if (has_placed_files(format.run_files, run)) return;
  for (std::uint64_t seen = 0; seen != view->last_change(); view = log.view()) {
    seen = view->last_change();
    Placement(format.storage, *view).place(view->entry(run));
  }
  format.storage.put_if_absent(format.run_files.run_file(run, kPlacedFile), "");
}

}  // namespace cleave::versioned
