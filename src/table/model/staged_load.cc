#include "table/model/staged_load.h"

#include <filesystem>
#include <future>
#include <set>
#include <utility>

#include "core/pipeline.h"
#include "io/storage/checksum.h"
#include "table/folder/spare_folder.h"

namespace cleave {
namespace {

// Whether all rows come from one file.
bool is_alone(const RunRecord& record) {
  return record.inputs.size() == 1 && !record.inputs[0].is_partition();
}

}  // namespace

Staging::Staging(const std::string& folder, FileOps& files, const Control* control)
    : written_(std::filesystem::path(folder) / "written"),
      files_(files),
      control_(control),
      rejects_(open_output(std::filesystem::path(folder) / kRejectsFile)),
      repairs_(open_output(std::filesystem::path(folder) / kRepairsFile)) {}

StagedSink& Staging::open_sink(const LoadPlan& plan, const TableState& state, std::uint64_t run) {
  plan_ = plan;
  files_.make_folder(written_);
  sink_ = staged_sink({.folder = written_,
                       .plan = plan,
                       .state = &state,
                       .stem = std::bind_front(data_file_stem, run, RunRecord::start().id),
                       .control = control_});
  return *sink_;
}

RunRecord Staging::finish(const RunRecord& record) {
  sink_->finish();
  finish_logs();
  RunRecord published = record;
  published.status = RunStatus::kPublished;
  published.mode = plan_.mode;
  for (InputRecord& input : published.inputs) {
    input.is_apart = is_alone(published) || plan_.keeps_apart(input.location);
  }
  return published;
}

void Staging::drop_rows() {
  sink_.reset();
  remove_written();
  finish_logs();
}

void Staging::finish_logs() {
  if (std::exchange(logs_finished_, true)) return;
  rejects_.finish();
  repairs_.finish();
}

std::vector<DataFile> Staging::data_files(const RunRecord& record, std::uint64_t run) const {
  std::map<std::string_view, std::string_view> names;
  for (const InputRecord& input : record.inputs) names[input.location] = input.name;
  names[""] = is_alone(record) ? std::string_view(record.inputs[0].name) : "";
  std::vector<DataFile> written;
  for (const StagedFile& file : sink_->files()) {
    written.push_back({.path = file.path,
                       .size = file.bytes,
                       .checksum = file.checksum,
                       .run = run,
                       .number = written.size(),
                       .input = std::string(names[file.location]),
                       .is_empty = file.rows == 0,
                       .rows = file.rows});
  }
  return written;
}

std::string Staging::path_of(const DataFile& file) const {
  return written_ + '/' + sink_->files()[file.number].written_as;
}

void Staging::seal(std::vector<DataFile>& added, const std::vector<std::string>& paths) {
  constexpr std::uint64_t kBytesWorthThreads = 1 << 20;
  std::uint64_t bytes = 0;
  for (const DataFile& file : added) bytes += file.size;
  const bool is_large = bytes > kBytesWorthThreads;
  auto summed = std::async(is_large ? std::launch::async : std::launch::deferred, [&] {
    parallel_for(is_large ? plan_.options.thread_count() : 1, added.size(), [&](std::size_t at) {
      if (added[at].checksum.empty()) added[at].checksum = file_checksum(local_disk(), paths[at]);
    });
  });
  files_.sync(paths);
  summed.get();
}

void count_files(const Change& change, RunRecord& record) {
  std::set<std::string_view> partitions;
  record.bytes_written = 0;
  for (const DataFile& file : change.added) {
    record.bytes_written += file.size;
    if (!file.is_empty) partitions.insert(parent_of(file.path));
  }
  record.files_written = change.added.size();
  record.partitions_written = change.shape.partition_by.empty() ? 0 : partitions.size();
}

}  // namespace cleave
