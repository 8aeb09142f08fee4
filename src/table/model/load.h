#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"
#include "io/storage/storage.h"
#include "table/model/change.h"
#include "table/model/staged_sink.h"
#include "write/record_log_file.h"

namespace cleave {

class Table;

/// Makes the HTML report of a complete record, so that both are stored in one step.
using RenderReport = std::function<std::string(const RunRecord&)>;

/// Another run or a vacuum committed first to a table that has no lock. Starting again is safe.
struct CommitConflict final : Error {
  static constexpr int kMostAttempts = 10;  ///< A run that is overtaken so often gives up.

  explicit CommitConflict(const std::string& message) : Error(ErrorKind::kIo, message) {}
};

/// One run's load into a table, which holds the table's lock. It writes rows, rejects and repairs
/// to a work folder, and each format publishes them in its own way. Destroying a load before
/// `commit` or `refuse` leaves the table and its history as they were.
class Load {
 public:
  virtual ~Load() = default;

  /// What the table holds. Decide from this what is new, not from an earlier `Table::state`.
  [[nodiscard]] virtual const TableState& state() const = 0;

  /// The versions that cleave has made, also those that were rolled back.
  [[nodiscard]] virtual std::vector<std::uint64_t> versions() const = 0;

  /// The run that made one of those, and what it did.
  [[nodiscard]] virtual std::pair<std::uint64_t, Change> load_of(std::uint64_t version) const = 0;

  /// The files that the load of `version` took out of the table. A vacuum may have deleted them.
  [[nodiscard]] virtual std::vector<DataFile> files_removed_by(std::uint64_t version) const = 0;

  /// The `DataFile::partition_key` that a file of the sink will have.
  [[nodiscard]] virtual PartitionValues partition_of(const StagedFile& file) const {
    return DataFile{.path = file.path}.partition_key();
  }

  [[nodiscard]] const Table& table() const { return table_; }

  /// Where to write `kTombstonesFile` or `kErasedRowsFile`, so that it becomes part of the run.
  /// Scratch files belong in the sink's folder.
  [[nodiscard]] std::string work_path(std::string_view name) const;

  /// Where the rows go. Call it once; `commit` finishes the sink. The sink's `start`, or `commit`,
  /// throws a refusal with the difference if the rows do not fit the table.
  StagedSink& open_sink(const LoadPlan& plan);

  /// These require `open_sink`.
  [[nodiscard]] const LoadPlan& plan() const { return plan_; }
  [[nodiscard]] StagedSink& sink() const { return *sink_; }

  RecordLog& rejects() { return rejects_; }
  RecordLog& repairs() { return repairs_; }

  /// Makes the file at `path` in `folder` the run's file `name`, such as `kRejectsFile`, without
  /// reading it. The logs take no more records after that.
  void adopt_run_file(std::string_view name, std::shared_ptr<const TaskFolder> folder,
                      const std::string& path);

  /// Publishes the rows, rejects, repairs, record and report in one step. `record.inputs` enter
  /// the ledger and the rows of `record.replaced` leave the table; see
  /// `TableState::inputs_sharing_files`. Sets the record's status, mode, seconds, and the fields
  /// that the table fills in. An `Editor` first copies the stored rows that must move, and gives
  /// the `edits`.
  void commit(RunRecord& record, const RenderReport& render, Change edits = {});

  /// Drops the rows, and keeps the record with the rejects, repairs and report. The caller sets the
  /// record's status. May follow a `commit` that threw.
  void refuse(RunRecord& record, const RenderReport& render);

  /// Replaces what `Table::known_files` gives, whether or not this load commits.
  virtual void keep_known_files(std::string_view bytes) = 0;

 protected:
  Load(std::shared_ptr<WorkFolder> folder, const Table& table, std::uint64_t run);

  /// Commits `added`, which are numbered as in `sink().files()` and have no checksums yet.
  virtual void publish(std::vector<DataFile> added, Change edits, RunRecord& record,
                       const RenderReport& render) = 0;
  virtual void keep_unpublished(RunRecord& record, const RenderReport& render) = 0;

  void remove_sink_folder() { storage_.local_files().remove(sink_folder_); }

  /// Syncs `added`, which lie at `paths`, and sets their checksums.
  void sync_and_checksum(std::vector<DataFile>& added, const std::vector<std::string>& paths);

  /// Refuses an `overwrite_partitions` that would shrink a partition by more than the plan allows.
  /// Otherwise one late row could replace a whole day whose files have been archived. `locate`
  /// gives the path in `storage` of a removed file whose rows must be counted.
  void refuse_shrinking(const Change& change, const std::vector<DataFile>& removed,
                        const Storage& storage, const LocateFile& locate) const;

  Storage& storage_;
  /// The run's files that tasks have uploaded, by name, with their paths in `storage_`.
  std::map<std::string, std::string, std::less<>> uploaded_files_;

 private:
  void finish_logs();
  [[nodiscard]] std::vector<DataFile> written_files(const RunRecord& record) const;

  const Table& table_;
  std::shared_ptr<WorkFolder> work_folder_;
  std::uint64_t run_;
  std::string sink_folder_;
  RecordLogFile rejects_;
  RecordLogFile repairs_;
  bool logs_finished_ = false;
  std::shared_ptr<const TaskFolder> uploads_;
  LoadPlan plan_;
  std::unique_ptr<StagedSink> sink_;
};

/// Sets the record's counts of what was written.
void count_files(const Change& change, RunRecord& record);

}  // namespace cleave
