#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/storage/file_ops.h"
#include "table/model/change.h"
#include "table/model/staged_sink.h"
#include "write/record_log_file.h"

namespace cleave {

/// What a load of any kind of table writes before it commits: rows, rejects and repairs.
class Staging {
 public:
  Staging(const std::string& folder, FileOps& files, const Control* control);

  RecordLog& rejects() { return rejects_; }
  RecordLog& repairs() { return repairs_; }

  StagedSink& open_sink(const LoadPlan& plan, const TableState& state, std::uint64_t run);
  [[nodiscard]] const LoadPlan& plan() const { return plan_; }
  [[nodiscard]] const StagedSink& sink() const { return *sink_; }

  /// Finishes the sink and the logs, and returns `record` as that of a published run.
  [[nodiscard]] RunRecord finish(const RunRecord& record);

  /// Deletes the rows, and finishes the logs.
  void drop_rows();

  /// Numbered as in the sink's `files`, and without checksums unless they are uploaded. `record` is
  /// from `finish`.
  [[nodiscard]] std::vector<DataFile> data_files(const RunRecord& record, std::uint64_t run) const;
  [[nodiscard]] std::string path_of(const DataFile& file) const;

  /// Syncs `added`, which lie at `paths`, and sets their checksums.
  void seal(std::vector<DataFile>& added, const std::vector<std::string>& paths);

  void remove_written() { files_.remove(written_); }

 private:
  void finish_logs();

  std::string written_;
  FileOps& files_;
  const Control* control_;
  RecordLogFile rejects_;
  RecordLogFile repairs_;
  bool logs_finished_ = false;
  LoadPlan plan_;
  std::unique_ptr<StagedSink> sink_;
};

/// Sets the record's counts of what was written.
void count_files(const Change& change, RunRecord& record);

}  // namespace cleave
