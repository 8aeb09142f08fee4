#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"
#include "core/error.h"
#include "core/options.h"
#include "core/record_log.h"
#include "core/sink.h"
#include "table/model/run_record.h"
#include "table/model/state.h"

namespace cleave {

class FileOps;
class StagedSink;

/// How a load's rows are stored.
struct LoadPlan {
  LoadMode mode = LoadMode::kAppend;
  /// `to` (parquet if empty, orc or delta), `partition_by`, `compression`, `threads`, `memory`, and
  /// `provenance`: without it, the sink drops those two columns if the rows end in them.
  Options options;
  /// Gives each input data files of its own, so that it can be replaced alone. The rows must then
  /// end in the provenance columns.
  bool separate_inputs = false;
  std::set<std::string, std::less<>> apart;  ///< The same for just the inputs at these locations.
  /// The share of a partition's rows that `overwrite_partitions` may drop. More is refused.
  double max_drop = 1;

  [[nodiscard]] bool keeps_apart(std::string_view location) const {
    return separate_inputs || apart.contains(location);
  }
};

/// The shape that rows of `schema` give a table under `plan`.
TableShape shape_of(const arrow::Schema& schema, const LoadPlan& plan);

/// Makes the HTML report of a record that is complete, so that both are stored in one step.
using RenderReport = std::function<std::string(const RunRecord&)>;

/// Another run or a vacuum changed a table without a lock first. Starting again is safe.
struct CommitConflict final : Error {
  explicit CommitConflict(const std::string& message) : Error(ErrorKind::kIo, message) {}
};

/// One run's hold on a table: no other can change it meanwhile. Destroying a load before `commit`
/// or `refuse` leaves table and history as they were.
class Load {
 public:
  virtual ~Load() = default;

  /// What the table holds. Decide from this what is new, not from an earlier `Table::state`.
  [[nodiscard]] virtual const TableState& state() const = 0;

  /// Where the rows go. Call it once; `commit` finishes the sink. Its `start` or `commit` throws a
  /// refusal with the difference if the rows do not fit the table.
  virtual StagedSink& open_sink(const LoadPlan& plan) = 0;

  virtual RecordLog& rejects() = 0;
  virtual RecordLog& repairs() = 0;

  /// Publishes the rows, rejects, repairs, record and report in one step. `record.inputs` enter
  /// the ledger and the rows of `record.replaced` leave the table; see
  /// `TableState::inputs_sharing_files`. Sets the record's status, mode, seconds, and the fields
  /// that are the table's.
  virtual void commit(RunRecord& record, const RenderReport& render) = 0;

  /// Keeps the record, whose status the caller has set, with the rejects, repairs and report, and
  /// drops the rows. May follow a `commit` that threw.
  virtual void refuse(RunRecord& record, const RenderReport& render) = 0;

  /// Replaces what `Table::known_files` gives, whatever becomes of this load.
  virtual void keep_known_files(std::string_view bytes) = 0;
};

struct Verification {
  std::uint64_t version = 0;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::vector<std::string> faults;  ///< One sentence for each damaged, missing or foreign file.
};

struct VacuumPlan {
  std::uint64_t keep = 0;  ///< How many versions before the current one stay restorable.
  bool dry_run = false;
};

struct VacuumResult {
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::vector<std::string> notes;
};

/// One version of a table, for a query.
struct ReadableVersion {
  TableState state;
  std::vector<std::string> paths;               ///< On this machine, one for each of `state.files`.
  std::shared_ptr<arrow::Schema> delta_schema;  ///< Null unless it is a Delta table.
};

/// A row that breaks what another writer has declared of a table's columns.
struct Violation {
  std::int64_t row = 0;
  std::string column;
  std::string message;
};

/// Finds the first such row among rows that have the table's shape. Any thread may call it.
using FindViolation = std::function<std::optional<Violation>(const arrow::RecordBatch&)>;

enum class LogKind : std::uint8_t { kRejects, kRepairs };

/// A published table and its history. Methods that change it wait for each other, also across
/// processes; the others never wait and never write. At a URL nobody waits, and of two changes
/// that overlap, the later one throws `CommitConflict`.
class Table {
 public:
  virtual ~Table() = default;

  /// The table's folder: absolute, or a URL without credentials.
  [[nodiscard]] virtual const std::string& path() const = 0;

  /// Whether a run was ever recorded here.
  [[nodiscard]] virtual bool exists() const = 0;

  /// Empty, at version 0, for a table that does not exist yet.
  [[nodiscard]] virtual TableState state() const = 0;

  /// The current version. Its files stay where they are, whatever is published later, until a
  /// `vacuum`. Remote ones are copied to the new folder `scratch`.
  [[nodiscard]] virtual ReadableVersion readable_version(const std::string& scratch) const = 0;

  /// Empty if nothing is declared. `Load::commit` refuses such rows too, but cannot place them.
  [[nodiscard]] virtual FindViolation violation_finder() const { return {}; }

  /// The last `most` runs, oldest first.
  [[nodiscard]] std::vector<RunRecord> history(std::size_t most = SIZE_MAX) const {
    return last_runs(most, Detail::kAll);
  }
  [[nodiscard]] virtual std::vector<RunRecord> last_runs(std::size_t most, Detail detail) const = 0;

  /// The run that published `version`, without its inputs.
  [[nodiscard]] virtual std::optional<RunRecord> record_of(std::uint64_t version) const = 0;

  /// What a feed has noted about the files in its inbox. It is a cache, and part of no version.
  [[nodiscard]] virtual std::optional<std::string> known_files() const = 0;

  /// For SQL: one JSON file for each run, oldest first, as `json_text` writes it.
  [[nodiscard]] virtual std::vector<std::string> record_files() const = 0;

  /// Where files below `path()` can be opened. Remote ones are copied to the new folder `scratch`.
  [[nodiscard]] virtual std::vector<std::string> on_disk(std::vector<std::string> files,
                                                         const std::string& /*scratch*/) const {
    return files;
  }

  /// Passes each JSON line that `run` logged, or else those of the inputs that the table holds.
  virtual void read_log(
      LogKind kind, std::optional<std::uint64_t> run,
      const std::function<void(std::uint64_t run, std::string_view line)>& take) const = 0;

  [[nodiscard]] virtual Verification verify() const = 0;

  /// Waits for the lock and clears up after any run that was killed. Throws a usage error if the
  /// folder holds files that cleave did not put there. The table must outlive the load.
  [[nodiscard]] virtual std::unique_ptr<Load> begin() = 0;

  /// Makes `version` current, or else the one that the current version was built on.
  virtual RunRecord rollback(std::optional<std::uint64_t> version) = 0;

  /// Deletes the data that only old versions need. Records, reports and rejects stay.
  virtual VacuumResult vacuum(const VacuumPlan& plan) = 0;
};

std::string json_text(const Verification& verification);
std::string json_text(const VacuumResult& vacuumed);

/// Whether `path` may be a table's: it is a folder, or a URL with a table's log below it.
bool may_be_table(const std::string& path, const Control* control = nullptr);

/// Changes nothing, so the table need not exist. Tests pass `files` to make operations fail.
std::unique_ptr<Table> open_table(const std::string& path, const Control* control = nullptr,
                                  FileOps* files = nullptr);

/// The same for a contract, whose `storage_format` says what kind a new table is.
std::unique_ptr<Table> open_table_as(std::string_view format, const std::string& path,
                                     const Control* control = nullptr);

/// As `open_table`, but throws unless the table exists.
std::unique_ptr<Table> open_existing_table(const std::string& path,
                                           const Control* control = nullptr);

}  // namespace cleave
