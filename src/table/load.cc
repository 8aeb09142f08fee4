#include "table/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <set>

#include "core/pipeline.h"
#include "core/strings.h"
#include "table/checksum.h"
#include "table/staged_sink.h"
#include "table/transaction.h"
#include "write/record_log_file.h"

namespace cleave {
namespace {

constexpr std::string_view kWrittenFolder = "written";
constexpr std::uint64_t kBytesWorthThreads = 1 << 20;

class FolderLoad final : public Load {
 public:
  FolderLoad(const History& history, FileOps& files, const Control* control)
      : history_(history),
        files_(files),
        control_(control),
        transaction_(history, files, control),
        dropped_(was_dropped(compare(transaction_.inspect(), recorded()), recorded())),
        rejects_(open_output(transaction_.staged(kRejectsFile))),
        repairs_(open_output(transaction_.staged(kRepairsFile))) {}

  [[nodiscard]] const TableState& state() const override { return dropped_ ? empty_ : recorded(); }
  RecordLog& rejects() override { return rejects_; }
  RecordLog& repairs() override { return repairs_; }

  Sink& open_sink(const LoadPlan& plan) override {
    plan_ = plan;
    files_.make_folder(transaction_.staged(kWrittenFolder));
    sink_ = staged_sink({.folder = transaction_.staged(kWrittenFolder),
                         .plan = plan,
                         .state = &state(),
                         .stem = [run = transaction_.run(), id = RunRecord::start().id](
                                     std::size_t group) { return data_file_stem(run, id, group); },
                         .control = control_});
    return *sink_;
  }

  void commit(RunRecord& record, const RenderReport& render) override {
    sink_->finish();
    finish_logs();
    RunRecord published = record;
    published.status = RunStatus::kPublished;
    published.mode = plan_.mode;
    Change change = plan_load(state(), published, sink_->shape(), written_files(record));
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
    sink_.reset();
    files_.remove(transaction_.staged(kWrittenFolder));
    files_.remove(transaction_.staged(kDataFolder));
    finish_logs();
    RunRecord kept = record;
    transaction_.commit({.version = state().version}, kept, render, {});
    record = std::move(kept);
  }

 private:
  [[nodiscard]] const TableState& recorded() const { return transaction_.head().state; }

  void finish_logs() {
    if (std::exchange(logs_finished_, true)) return;
    rejects_.finish();
    repairs_.finish();
  }

  [[nodiscard]] std::vector<DataFile> written_files(const RunRecord& record) const {
    std::map<std::string_view, std::string_view> names;
    for (const InputRecord& input : record.inputs) names[input.location] = input.name;
    names.erase("");
    std::vector<DataFile> written;
    for (const StagedFile& file : sink_->files()) {
      written.push_back({.path = file.path,
                         .size = file.bytes,
                         .run = transaction_.run(),
                         .number = written.size(),
                         .input = std::string(names[file.location])});
    }
    return written;
  }

  // A file without rows is there only to tell readers the columns of an empty table.
  void drop_needless_empty_files(Change& change) const {
    const auto is_empty = [&](const DataFile& file) {
      return sink_->files()[file.number].rows == 0;
    };
    const bool keeps_old = !change.clears && change.removed.size() < state().files.size();
    if (keeps_old || !std::ranges::all_of(change.added, is_empty)) {
      std::erase_if(change.added, is_empty);
    }
  }

  // Stored copies have no extension, so that a search of the warehouse for data skips them.
  void store(std::vector<DataFile>& added) {
    const std::string folder = transaction_.staged(kDataFolder);
    const std::string written = transaction_.staged(kWrittenFolder);
    files_.make_folder(folder);
    std::vector<std::string> paths;
    std::uint64_t bytes = 0;
    for (const DataFile& file : added) {
      bytes += file.size;
      paths.push_back(fmt::format("{}/{}", folder, file.number));
      files_.rename(written + '/' + sink_->files()[file.number].written_as, paths.back());
    }
    files_.remove(written);
    const bool is_large = bytes > kBytesWorthThreads;
    auto summed = std::async(is_large ? std::launch::async : std::launch::deferred, [&] {
      parallel_for(is_large ? plan_.options.thread_count() : 1, added.size(), [&](std::size_t at) {
        added[at].checksum = file_checksum(paths[at], added[at].size);
      });
    });
    files_.sync(paths);
    summed.get();
  }

  static void count_files(const Change& change, RunRecord& record) {
    std::set<std::string_view> partitions;
    record.bytes_written = 0;
    for (const DataFile& file : change.added) {
      record.bytes_written += file.size;
      partitions.insert(parent_of(file.path));
    }
    record.files_written = change.added.size();
    record.partitions_written = change.shape.partition_by.empty() ? 0 : partitions.size();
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
                            "{}`, or reload with mode overwrite",
                            visible(history_.table()), counted(lost.size(), "file"),
                            state().version, first_few(lost), state().version));
  }

  const History& history_;
  FileOps& files_;
  const Control* control_;
  Transaction transaction_;
  bool dropped_;
  TableState empty_;
  RecordLogFile rejects_;
  RecordLogFile repairs_;
  bool logs_finished_ = false;
  LoadPlan plan_;
  std::unique_ptr<StagedSink> sink_;
};

}  // namespace

std::unique_ptr<Load> begin_folder_load(const History& history, FileOps& files,
                                        const Control* control) {
  return std::make_unique<FolderLoad>(history, files, control);
}

}  // namespace cleave
