#pragma once

#include <arrow/type_fwd.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "table/model/load.h"
#include "table/model/run_files.h"

namespace cleave {

struct Verification {
  std::uint64_t version = 0;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::vector<std::string> faults;  ///< One sentence for each damaged, missing or foreign file.
};

struct VacuumPlan {
  using Duration = std::chrono::duration<double>;
  static constexpr std::chrono::days kDefaultRetention{7};

  std::optional<std::uint64_t> keep;  ///< How many versions before the current one stay restorable.
  /// Versions that were current this recently stay too. The default applies unless `keep` is set.
  std::optional<Duration> retain;
  std::optional<Duration> history;  ///< The age at which records, reports and rejects go.
  bool dry_run = false;
  /// For a purge: also deletes what other writers and the table's log keep of old versions.
  bool erases_past = false;

  /// Reads the value of the option `name`. Throws a usage error unless it is 0 or has a unit.
  static std::optional<Duration> parse_age(std::string_view name,
                                           const std::optional<std::string>& text);

  [[nodiscard]] Duration retention() const {
    return retain.value_or(keep ? Duration::zero() : kDefaultRetention);
  }
};

struct VacuumResult {
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t records = 0;  ///< Each with its report, rejects and repairs.
  std::vector<std::string> notes;
};

/// One version of a table, for a query or another read.
struct ReadableVersion {
  TableState state;
  std::vector<std::string> paths;  ///< As `readable_path` gives them: one for each file.
  std::shared_ptr<arrow::Schema> declared_schema;  ///< Null unless others may write to the table.
};

/// Where the rows lie, in a table that has new folders for each load. A partition is named as its
/// folder, `a=1/b=2`. A table without partitions has one with the empty name.
struct VersionFolders {
  TableShape shape;
  std::uint64_t version = 0;
  std::map<std::string, std::string> current;  ///< The folder of each partition.
  std::set<std::string> replaced;  ///< Partitions that a catalog may still have in an old folder.
  std::string receipt;  ///< A folder to make once the catalog is updated, for `vacuum` to see.
  std::function<bool()> is_stale;  ///< Whether the table has a later version by now.
};

/// A row that breaks a constraint which another writer has declared on a table's column.
struct Violation {
  std::int64_t row = 0;
  std::string column;
  std::string message;
};

/// Finds the first violation among rows that have the table's shape. Any thread may call it.
using FindViolation = std::function<std::optional<Violation>(const arrow::RecordBatch&)>;

enum class LogKind : std::uint8_t { kRejects, kRepairs };

/// A published table and its history. Methods that change it wait for each other, also across
/// processes; the others never wait and never write. A table at a URL has no lock, so if two
/// changes overlap there, the later one throws `CommitConflict`.
class Table {
 public:
  virtual ~Table() = default;

  /// The table's folder: absolute, or a URL without credentials.
  [[nodiscard]] const std::string& path() const { return storage_->root(); }
  [[nodiscard]] Storage& storage() const { return *storage_; }
  [[nodiscard]] virtual const RunFiles& run_files() const = 0;

  /// Whether a run was ever recorded here.
  [[nodiscard]] virtual bool exists() const { return !kept_runs(1).empty(); }

  /// Empty, at version 0, for a table that does not exist yet.
  [[nodiscard]] virtual TableState state() const = 0;

  /// The current version.
  [[nodiscard]] virtual ReadableVersion readable_version() const = 0;

  /// Where in `storage()` a file of any version is now. To find out may cost two requests.
  [[nodiscard]] virtual std::string stored_path(const DataFile& file) const { return file.path; }

  /// The same as an absolute path or a URL.
  [[nodiscard]] virtual std::string readable_path(const DataFile& file) const {
    return storage_->at(stored_path(file));
  }

  /// Whether files of shape `old` can stay as they are in a table of shape `next`. Readers of a
  /// plain folder take the columns from one of its files, so there all must agree.
  [[nodiscard]] virtual bool keeps_files(const TableShape& old, const TableShape& next) const {
    return old == next;
  }

  /// Whether a catalog shows a partition's replacement by switching it to a new folder.
  [[nodiscard]] virtual bool switches_folders() const { return false; }

  /// Whether this is a Hive table that cleave did not create.
  [[nodiscard]] virtual bool is_adopted() const { return false; }

  /// Moves the last commit's files into, and out of, the folders that readers list. Call it after
  /// each commit. If it throws or is never called, the next change of the table does it.
  virtual void place_files() {}

  /// Nothing if readers find the current version in the table's folder, without a catalog's help.
  [[nodiscard]] virtual std::optional<VersionFolders> version_folders() { return std::nullopt; }

  /// The shape that rows of `schema` would give the table. Throws if its format cannot hold them.
  [[nodiscard]] virtual TableShape shape_of(const arrow::Schema& schema,
                                            const LoadPlan& plan) const {
    return stored_shape(schema, plan);
  }

  /// Empty if there are no constraints. `Load::commit` checks them too, but cannot name the line.
  [[nodiscard]] virtual FindViolation violation_finder() const { return {}; }

  /// The last `most` runs, oldest first.
  [[nodiscard]] std::vector<RunRecord> history(std::size_t most = SIZE_MAX) const {
    return last_runs(most, Detail::kAll);
  }
  [[nodiscard]] std::vector<RunRecord> last_runs(std::size_t most, Detail detail) const;

  /// The run that published `version`, without its inputs.
  [[nodiscard]] virtual std::optional<RunRecord> record_of(std::uint64_t version) const = 0;

  /// What a feed has noted about the files in its inbox. It is a cache, and part of no version.
  [[nodiscard]] std::optional<std::string> known_files() const;

  /// For SQL: one JSON file for each run, oldest first, as `json_text` writes it.
  [[nodiscard]] std::vector<std::string> record_files() const;

  /// Local paths for files below `path()`. Remote files are copied to the new folder `scratch`.
  [[nodiscard]] std::vector<std::string> on_disk(std::vector<std::string> files,
                                                 const std::string& scratch) const;

  /// The inputs of a run that is in the ledger, with all that was stored of them.
  [[nodiscard]] std::vector<InputRecord> inputs_of(std::uint64_t run) const;

  /// Passes each JSON line that `run` logged, or else those of the inputs that the table holds,
  /// without the rejects that were corrected since.
  void read_log(LogKind kind, std::optional<std::uint64_t> run,
                const std::function<void(std::uint64_t run, std::string_view line)>& take) const;

  [[nodiscard]] virtual Verification verify() const = 0;

  /// Waits for the lock and clears up after any run that was killed. Throws a usage error if the
  /// folder holds files that cleave did not put there. The table must outlive the load.
  [[nodiscard]] virtual std::unique_ptr<Load> begin() = 0;

  /// Makes `version` current, or else the one that the current version was built on.
  RunRecord rollback(std::optional<std::uint64_t> version) { return restore(version, {}); }

  /// The same, but it throws `CommitConflict` unless the current version is `from`.
  virtual RunRecord restore(std::optional<std::uint64_t> version,
                            std::optional<std::uint64_t> from) = 0;

  /// Deletes the data that only old versions need.
  virtual VacuumResult vacuum(const VacuumPlan& plan) = 0;

  /// The table's folder as the user gave it, which may hold credentials.
  std::string location;

 protected:
  /// The ledger of the current version, and a way to read what each of its runs did.
  struct Ledger {
    std::vector<LoadedInput> inputs;
    std::function<Change(std::uint64_t run)> change_of;
  };

  explicit Table(std::unique_ptr<Storage> storage) : storage_(std::move(storage)) {}

  /// The last `most` runs that the history shows, oldest first, and whether it shows `run`.
  [[nodiscard]] virtual std::vector<std::uint64_t> kept_runs(std::size_t most) const = 0;
  [[nodiscard]] virtual bool is_kept(std::uint64_t run) const = 0;
  [[nodiscard]] virtual Ledger ledger() const = 0;

  /// The first of the runs that ended within `age`, or the number after the last run.
  [[nodiscard]] std::uint64_t first_run_within(VacuumPlan::Duration age) const;

  /// Deletes the records, reports, rejects and repairs that `plan` lets go, and returns how many
  /// runs had them. Those of the runs in `needed` stay.
  [[nodiscard]] std::uint64_t expire_records(const VacuumPlan& plan,
                                             const std::set<std::uint64_t>& needed) const;

  /// Throws unless `current` is version `from`, and has no purge since `version`.
  void require_way_back(const TableState& current, std::uint64_t version,
                        std::optional<std::uint64_t> from) const;

  /// Fills in the record of a rollback from version `current`, with the source of `last_run`.
  void describe_rollback(RunRecord& record, std::uint64_t current, std::uint64_t last_run) const;
  [[noreturn]] void refuse_empty_rollback() const;
  [[noreturn]] void refuse_number(std::string_view noun, std::uint64_t asked,
                                  std::uint64_t last) const;

 private:
  std::unique_ptr<Storage> storage_;
};

/// One way to store a table. The list of them is in table/table.cc. Members may be null from
/// `is_in` on.
struct TableFormat {
  /// Whether a contract with this `storage_format` makes a table of this format.
  bool (*is_chosen)(std::string_view storage_format, const Storage& storage);
  std::unique_ptr<Table> (*open)(std::unique_ptr<Storage> storage);

  /// Whether the folder holds such a table, and what to tell a contract that chose another format.
  bool (*is_in)(const Storage& storage) = nullptr;
  std::string_view mismatch;
};

std::string json_text(const Verification& verification);
std::string json_text(const VacuumResult& vacuumed);

[[noreturn]] void refuse_foreign_folder(const std::string& path);

/// "'a', 'b', 'c' and 3 more"
std::string first_few(const std::vector<std::string>& paths);

}  // namespace cleave
