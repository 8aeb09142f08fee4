#include "table/folder/folder_load.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "table/folder/transaction.h"
#include "table/model/partition_sizes.h"
#include "table/model/staged_load.h"

namespace cleave {
namespace {

class FolderLoad final : public Load {
 public:
  FolderLoad(const History& history, FileOps& files, const Control* control)
      : history_(history),
        files_(files),
        transaction_(history, files, control),
        dropped_(was_dropped(compare(transaction_.inspect(), recorded()), recorded())),
        staging_(transaction_.staged(""), files, control) {}

  [[nodiscard]] const TableState& state() const override { return dropped_ ? empty_ : recorded(); }
  RecordLog& rejects() override { return staging_.rejects(); }
  RecordLog& repairs() override { return staging_.repairs(); }

  StagedSink& open_sink(const LoadPlan& plan) override {
    return staging_.open_sink(plan, state(), transaction_.run());
  }

  void commit(RunRecord& record, const RenderReport& render) override {
    RunRecord published = staging_.finish(record);
    Change change = plan_load(state(), published, staging_.sink().shape(),
                              staging_.data_files(published, transaction_.run()));
    refuse_shrinking(change);
    change.version = transaction_.head().version_runs.size() + 1;
    drop_needless_empty_files(change);
    store(change.added);
    count_files(change, published);
    if (dropped_) {
      published.notes.push_back(fmt::format(
          "the table's files had been deleted, so it started anew; `cleave rollback --to {}` "
          "brings the old ones back",
          recorded().version));
    }
    const Tree shown = transaction_.inspect();
    require_kept_files(change, shown);
    transaction_.commit(std::move(change), published, render, shown);
    record = std::move(published);
  }

  void refuse(RunRecord& record, const RenderReport& render) override {
    staging_.drop_rows();
    files_.remove(transaction_.staged(kDataFolder));
    RunRecord kept = record;
    transaction_.commit({.version = state().version}, kept, render, {});
    record = std::move(kept);
  }

  void keep_known_files(std::string_view bytes) override {
    transaction_.put_cache(kKnownFilesFile, bytes);
  }

 private:
  void refuse_shrinking(const Change& change) const {
    if (staging_.plan().mode != LoadMode::kOverwritePartitions) return;
    PartitionSizes sizes;
    for (const DataFile& file : change.added) sizes.add(parent_of(file.path), file);
    for (const std::string& path : change.removed) {
      const DataFile& file = state().files.at(path);
      sizes.remove(parent_of(path), file.rows ? *file.rows
                                              : count_rows(local_disk(), history_.stored_file(file),
                                                           state().shape.format));
    }
    sizes.refuse_drop_above(staging_.plan().max_drop);
  }

  [[nodiscard]] const TableState& recorded() const { return transaction_.head().state; }

  // A file without rows is there only to tell readers the columns of an empty table.
  void drop_needless_empty_files(Change& change) const {
    if (change.added.empty()) return;
    const bool adds_rows = !std::ranges::all_of(change.added, &DataFile::is_empty);
    if (!change.clears && !state().has_rows() && (adds_rows || change.shape != state().shape)) {
      change.removed.clear();
      for (const auto& [path, file] : state().files) change.removed.push_back(path);
    }
    const bool keeps_old = !change.clears && change.removed.size() < state().files.size();
    if (keeps_old || adds_rows) {
      std::erase_if(change.added, [](const DataFile& file) { return file.is_empty; });
    }
  }

  // Stored copies have no extension, so that a search of the warehouse for data skips them.
  void store(std::vector<DataFile>& added) {
    const std::string folder = transaction_.staged(kDataFolder);
    files_.make_folder(folder);
    std::vector<std::string> paths;
    for (const DataFile& file : added) {
      paths.push_back(fmt::format("{}/{}", folder, file.number));
      files_.rename(staging_.path_of(file), paths.back());
    }
    staging_.remove_written();
    staging_.seal(added, paths);
  }

  // Going on would either bring back rows that somebody deleted or hide that they are lost.
  void require_kept_files(const Change& change, const Tree& shown) const {
    if (change.clears) return;
    std::vector<std::string> lost;
    std::ranges::set_difference(compare(shown, state()).missing, change.removed,
                                std::back_inserter(lost));
    if (lost.empty()) return;
    throw Error(ErrorKind::kIo,
                fmt::format("'{}' lacks {} of version {}: {}. Restore with `cleave rollback --to "
                            "{}`",
                            visible(history_.table()), counted(lost.size(), "file"),
                            state().version, first_few(lost), state().version));
  }

  const History& history_;
  FileOps& files_;
  Transaction transaction_;
  bool dropped_;
  TableState empty_;
  Staging staging_;
};

}  // namespace

std::unique_ptr<Load> begin_folder_load(const History& history, FileOps& files,
                                        const Control* control) {
  return std::make_unique<FolderLoad>(history, files, control);
}

}  // namespace cleave
