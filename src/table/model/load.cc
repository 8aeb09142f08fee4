#include "table/model/load.h"

#include <arrow/adapters/orc/adapter.h>
#include <fmt/format.h>
#include <parquet/file_reader.h>

#include <future>
#include <set>
#include <utility>

#include "core/arithmetic.h"
#include "core/arrow_check.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "table/model/table.h"

namespace cleave {
namespace {

bool reads_one_file(const RunRecord& record) {
  return record.inputs.size() == 1 && !record.inputs[0].is_partition();
}

RunStatus status_after(Operation operation) {
  switch (operation) {
    case Operation::kDelete:
    case Operation::kPurge:
      return RunStatus::kDeleted;
    case Operation::kCompact:
      return RunStatus::kCompacted;
    case Operation::kUndo:
      return RunStatus::kRolledBack;
    default:
      return RunStatus::kPublished;
  }
}

std::uint64_t count_rows(const Storage& storage, const std::string& path, std::string_view format) {
  try {
    const auto file = storage.open(path);
    if (format != "orc") return parquet::ReadMetaData(file)->num_rows();
    return unwrap(arrow::adapters::orc::ORCFileReader::Open(file, arrow::default_memory_pool()))
        ->NumberOfRows();
  } catch (const std::exception& fault) {
    throw Error(ErrorKind::kIo, fmt::format("cannot count the rows of '{}': {}",
                                            visible(storage.at(path)), visible(fault.what())));
  }
}

}  // namespace

Load::Load(std::shared_ptr<WorkFolder> folder, const Table& table, std::uint64_t run)
    : storage_(table.storage()),
      table_(table),
      work_folder_(std::move(folder)),
      run_(run),
      sink_folder_(work_path("written")),
      rejects_(open_output(work_path(kRejectsFile))),
      repairs_(open_output(work_path(kRepairsFile))) {}

std::string Load::work_path(std::string_view name) const {
  return fmt::format("{}/{}", work_folder_->path(), name);
}

StagedSink& Load::open_sink(const LoadPlan& plan) {
  plan_ = plan;
  storage_.local_files().make_folder(sink_folder_);
  // The random part keeps two runs from choosing the same name, even in different tables.
  const std::string prefix = fmt::format("part-{:08}-{}", run_, random_uuid().substr(0, 8));
  sink_ = staged_sink(
      {.folder = sink_folder_,
       .plan = plan,
       .state = &state(),
       .stem = [prefix](std::size_t group) { return fmt::format("{}-{:04}", prefix, group); },
       .shape_of = std::bind_front(&Table::shape_of, &table_),
       .control = storage_.control()});
  return *sink_;
}

void Load::adopt_run_file(std::string_view name, std::shared_ptr<const TaskFolder> folder,
                          const std::string& path) {
  finish_logs();
  if (storage_.is_local()) return storage_.local_files().rename(path, work_path(name));
  uploaded_files_.emplace(name, path);
  uploads_ = std::move(folder);
}

void Load::commit(RunRecord& record, const RenderReport& render, Change edits) {
  sink_->finish();
  finish_logs();
  RunRecord published = record;
  published.status = status_after(edits.operation);
  published.mode = plan_.mode;
  for (InputRecord& input : published.inputs) {
    // A merge also removes rows, so taking out its files would not take it back.
    input.is_apart = plan_.mode != LoadMode::kMerge &&
                     (reads_one_file(published) || plan_.keeps_apart(input.location));
  }
  const Options& options = plan_.options;
  edits.style = {options.compression, options.old_readers, options.keeps_wall_clocks};
  publish(written_files(published), std::move(edits), published, render);
  record = std::move(published);
}

void Load::refuse(RunRecord& record, const RenderReport& render) {
  sink_.reset();
  remove_sink_folder();
  storage_.local_files().remove(work_path(kTombstonesFile));
  uploaded_files_.erase(std::string(kTombstonesFile));
  finish_logs();
  RunRecord kept = record;
  keep_unpublished(kept, render);
  record = std::move(kept);
}

void Load::finish_logs() {
  if (std::exchange(logs_finished_, true)) return;
  rejects_.finish();
  repairs_.finish();
}

std::vector<DataFile> Load::written_files(const RunRecord& record) const {
  std::map<std::string_view, std::string_view> names;
  for (const InputRecord& input : record.inputs) names[input.location] = input.name;
  names[""] = reads_one_file(record) ? std::string_view(record.inputs[0].name) : "";
  std::vector<DataFile> written;
  for (const StagedFile& file : sink_->files()) {
    written.push_back({.path = file.path,
                       .size = file.bytes,
                       .checksum = file.checksum,
                       .run = run_,
                       .number = written.size(),
                       .input = std::string(file.spans.empty() ? names[file.location] : ""),
                       .partition = file.partition,
                       .is_empty = file.rows == 0,
                       .rows = file.rows,
                       .spans = file.spans});
  }
  return written;
}

void Load::sync_and_checksum(std::vector<DataFile>& added, const std::vector<std::string>& paths) {
  constexpr std::uint64_t kBytesWorthThreads = 1 << 20;
  std::uint64_t bytes = 0;
  for (const DataFile& file : added) bytes += file.size;
  const bool uses_threads = bytes > kBytesWorthThreads;
  auto summed = std::async(uses_threads ? std::launch::async : std::launch::deferred, [&] {
    parallel_for(uses_threads ? plan_.options.thread_count() : 1, added.size(),
                 [&](std::size_t at) {
                   if (added[at].checksum.empty())
                     added[at].checksum = local_disk().checksum(paths[at]);
                 });
  });
  storage_.local_files().sync(paths);
  summed.get();
}

void Load::refuse_shrinking(const Change& change, const std::vector<DataFile>& removed,
                            const Storage& storage, const LocateFile& locate) const {
  struct Rows {
    std::uint64_t before = 0;
    std::uint64_t after = 0;
  };
  std::map<std::string_view, Rows> partitions;  // By folder.
  // Another writer may have named a partition's folder differently, so files are matched by value.
  std::map<PartitionValues, std::string_view> folders;
  for (const DataFile& file : change.added) {
    if (file.is_copy()) continue;
    const std::string_view folder = folders[file.partition] = partition_folder_of(file.path);
    partitions[folder].after += file.rows.value_or(0);
  }
  for (const DataFile& file : removed) {
    const std::string_view folder =
        file.partition.empty() ? partition_folder_of(file.path) : folders.at(file.partition);
    partitions[folder].before +=
        file.rows ? *file.rows : count_rows(storage, locate(file), change.shape.format);
  }
  for (const auto& [folder, rows] : partitions) {
    if (rows.after >= rows.before) continue;
    if (share_of(rows.before - rows.after, rows.before, 0) <= plan_.max_drop) continue;
    throw Error(
        ErrorKind::kRefused,
        fmt::format(
            "the partition {} would shrink from {} to {}. If these rows are late, "
            "bring back the partition's earlier files and run again, or add the "
            "late file alone with mode append and then archive it. If it is meant to shrink, allow "
            "that with a rule `change: {{max_drop: 1}}`",
            visible(folder), counted(rows.before, "row"), grouped(rows.after)));
  }
}

void count_files(const Change& change, RunRecord& record) {
  std::set<std::string_view> partitions;
  record.bytes_written = 0;
  for (const DataFile& file : change.added) {
    record.bytes_written += file.size;
    if (!file.is_empty) partitions.insert(parent_of(file.path));
  }
  record.files_removed = change.removed.size();
  record.files_written = change.added.size();
  record.partitions_written = change.shape.partition_by.empty() ? 0 : partitions.size();
}

}  // namespace cleave
