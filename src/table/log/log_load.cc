// A load into a table with a commit log.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/strings.h"
#include "table/log/writer.h"

namespace cleave::commit_log {
namespace {

FileActions actions_of(const Snapshot& snapshot, const std::vector<std::string>& paths) {
  FileActions leaving;
  for (const std::string& path : paths) {
    const auto found = snapshot.files.find(path);
    if (found == snapshot.files.end()) {
      throw Error(
          ErrorKind::kRefused,
          fmt::format("cannot replace the rows in '{}': another writer has since compacted, "
                      "changed or deleted them. Put the file back as it was loaded, and correct "
                      "the rows with that writer",
                      visible(path)));
    }
    leaving.insert(*found);
  }
  return leaving;
}

class LogLoad final : public Load {
 public:
  LogLoad(const Table& table, const Format& format, Writer writer)
      : Load(writer.work_folder(), table, writer.view().next_run()),
        format_(format),
        writer_(std::move(writer)),
        state_(writer_.view().planning_state()) {
    writer_.uploaded_files = &uploaded_files_;
  }

  [[nodiscard]] const TableState& state() const override { return state_; }

  [[nodiscard]] std::vector<std::uint64_t> versions() const override {
    std::vector<std::uint64_t> all;
    for (const CommittedRun& done : writer_.view().committed()) {
      if (done.kind == Change::Kind::kLoad) all.push_back(done.version);
    }
    return all;
  }

  [[nodiscard]] std::pair<std::uint64_t, Change> load_of(std::uint64_t version) const override {
    const RunEntry& entry = entry_of(version);
    return {entry.run, entry.change};
  }

  [[nodiscard]] std::vector<DataFile> files_removed_by(std::uint64_t version) const override {
    const RunEntry& entry = entry_of(version);
    const TableState before = writer_.view().own_state(entry.change.base);
    const TableShape shape = format_.shape_in(entry.metadata_before);
    std::vector<DataFile> files;
    for (const auto& [path, add] : entry.removes) {
      const auto own = before.files.find(path);
      files.push_back(own != before.files.end() ? own->second : format_.file_of(add));
      files.back().partition = format_.partition_in(add, entry.metadata_before, shape);
    }
    return files;
  }

  [[nodiscard]] PartitionValues partition_of(const StagedFile& staged) const override {
    DataFile file{.path = staged.path};
    static_cast<void>(format_.add_action(file, sink().shape()));
    return file.partition_key();
  }

  void keep_known_files(std::string_view bytes) override {
    storage_.put(format_.run_files.at(kKnownFilesFile), bytes);
  }

 private:
  [[nodiscard]] const RunEntry& entry_of(std::uint64_t version) const {
    return writer_.view().entry(writer_.view().run_of(version));
  }

  void publish(std::vector<DataFile> added, Change edits, RunRecord& record,
               const RenderReport& render) override {
    NewFiles load{.sink = sink(),
                  .plan = plan(),
                  .state = state_,
                  .metadata = writer_.view().snapshot().metadata,
                  .removed = edits.removed,
                  .files = std::move(added)};
    format_.arrange_files(load, writer_.view().next_run(), record.id);
    FileActions adds;
    std::vector<std::string> paths;
    for (DataFile& file : load.files) {
      adds[file.path] = format_.add_action(file, sink().shape());
      paths.push_back(sink().path_of(file));
    }
    sync_and_checksum(load.files, paths);
    writer_.create(format_.first_metadata(load, record.id));
    writer_.commit(
        [&](const View& view, RunEntry& entry, RunRecord& planned) {
          entry.adds = adds;
          plan_commit(view, load, edits, entry, planned);
        },
        record, render, [&] { put_into_table(load, record.id); });
  }

  void keep_unpublished(RunRecord& record, const RenderReport& render) override {
    record.version = state_.version;
    writer_.keep(record, render);
  }

  // Another writer may have committed since the load read the table's rows or columns.
  void require_same_rows(const View& view, const TableState& state, const Change& edits) const {
    const FileActions& files = view.snapshot().files;
    const auto is_gone = [&](const std::string& path) { return !files.contains(path); };
    const bool has_same_files = std::ranges::equal(
        std::views::keys(files), std::views::keys(writer_.view().snapshot().files));
    const bool has_other_shape = state.shape != state_.shape && state.shape != sink().shape() &&
                                 state.has_settled_shape() && plan().mode != LoadMode::kOverwrite;
    if (has_other_shape || (edits.has_read_rows && !has_same_files) ||
        std::ranges::any_of(edits.removed, is_gone)) {
      throw CommitConflict(fmt::format(
          "another writer changed '{}' during this run, which published nothing; run again",
          visible(storage_.root())));
    }
  }

  void plan_commit(const View& view, NewFiles& load, const Change& edits, RunEntry& entry,
                   RunRecord& record) const {
    const Snapshot& snapshot = view.snapshot();
    const TableState state = view.planning_state();
    state.require_fit(sink().shape(), record.mode);
    require_same_rows(view, state, edits);
    for (DataFile& file : load.files) file.run = entry.run;
    entry.change = plan_load(state, record, sink().shape(), load.files, edits);
    entry.change.version = snapshot.version.value_or(0) + 1;
    format_.plan_load(load, state, entry);
    if (entry.change.clears) {
      entry.removes = snapshot.files;
    } else if (adds_to_table(record.mode)) {
      entry.removes = actions_of(snapshot, entry.change.removed);
    } else {
      entry.removes = actions_of(snapshot, edits.removed);
      overwrite_partitions(snapshot, state, entry);
    }
    count_files(entry.change, record);
    const auto foreign = std::ranges::count_if(entry.removes, [&](const auto& file) {
      return state.files.at(file.first).run == 0 &&
             !std::ranges::binary_search(edits.removed, file.first);
    });
    if (foreign > 0) {
      record.notes.push_back(
          fmt::format("overwrote {} of another writer", counted(foreign, "file")));
    }
    format_.finish_plan(entry);
  }

  // Partitions are matched by their values, since another writer may name its folders in any way.
  void overwrite_partitions(const Snapshot& snapshot, const TableState& state,
                            RunEntry& entry) const {
    std::set<PartitionValues> loaded;
    for (const DataFile& file : entry.change.added) {
      if (!file.is_copy()) loaded.insert(file.partition);
    }
    format_.require_distinct(state, loaded);
    std::vector<DataFile> removed;
    for (const auto& [path, add] : snapshot.files) {
      if (!loaded.contains(state.files.at(path).partition)) continue;
      entry.removes[path] = add;
      DataFile& file = removed.emplace_back(state.files.at(path));
      if (!file.rows) file.rows = format_.rows_of(add);
    }
    refuse_shrinking(entry.change, removed, storage_, &DataFile::path);
  }

  void put_into_table(NewFiles& load, const std::string& run_id) {
    std::vector<Upload> uploads;
    for (const DataFile& file : load.files) {
      const StagedFile& staged = sink().files()[file.number];
      uploads.push_back({staged.is_uploaded ? staged.written_as : sink().path_of(file),
                         format_.upload_path(file.path, run_id), staged.is_uploaded});
    }
    storage_.put_files(uploads);
    load.are_in_table = true;
  }

  const Format& format_;
  Writer writer_;
  TableState state_;
};

}  // namespace

std::unique_ptr<Load> begin_load(const Table& table, const Log& log) {
  return std::make_unique<LogLoad>(table, log.format(), Writer(log));
}

}  // namespace cleave::commit_log
