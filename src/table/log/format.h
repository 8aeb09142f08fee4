// What a table format supplies to the commit-log engine.
//
// Such a table has a numbered log. A commit takes effect by creating the next file of that log,
// which only one writer can do. The engine stores and compares a format's actions and metadata as
// JSON, and never looks inside them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/json.h"
#include "table/model/table.h"

namespace cleave::commit_log {

class Log;
class View;

/// For each data file's path, the action that puts the file into the table.
using FileActions = std::map<std::string, Json>;

/// What a run set out to do, as its `change.json` holds it. It is stored before the run's commit,
/// and counts once the log names this run or one that is built on it. Other writers may delete old
/// commits, but they leave these alone.
struct RunEntry {
  std::uint64_t run = 0;
  std::uint64_t parent = 0;  ///< The last run that had taken effect.
  std::string table_id;
  Change change;
  FileActions adds;
  FileActions removes;  ///< As they had been added, so that a rollback can add them again.
  Json metadata_before = Json::object();
  Json metadata = Json::object();
  std::set<std::string> kept;  ///< If the run changes the columns, the files that it leaves alone.
  std::set<std::string> to_delete;  ///< The files that a vacuum without a lock is about to delete.
};

struct CommitFile {
  std::string path;
  std::string text;
};

/// The newest version in a table's log, whoever wrote it.
struct Snapshot {
  virtual ~Snapshot() = default;

  [[nodiscard]] virtual std::string table_id() const = 0;

  /// The run that cleave's last commit names, or 0 if the log does not tell.
  [[nodiscard]] virtual std::uint64_t last_run() const = 0;

  /// Whether the log has a later version by now.
  [[nodiscard]] virtual bool is_stale() const = 0;

  /// Throws a usage error if the table uses a feature that cleave cannot write.
  virtual void require_writable() const = 0;

  /// Version 0, which has no rows, and the version after this one. A vacuum has no `record`.
  [[nodiscard]] virtual CommitFile first_commit(const Json& first_metadata) const = 0;
  [[nodiscard]] virtual CommitFile next_commit(const RunEntry& entry,
                                               const RunRecord* record) const = 0;

  /// How many commits may follow a checkpoint before the next is due.
  [[nodiscard]] virtual std::uint64_t checkpoint_interval() const = 0;
  virtual void write_checkpoint() const = 0;

  /// The files that any writer has taken out of the table, as far as the log remembers them.
  [[nodiscard]] virtual std::set<std::string> removed_files() const = 0;

  /// Replaces the log before this version by a checkpoint, since old commits quote values.
  virtual void drop_earlier_commits() const = 0;

  std::optional<std::uint64_t> version;  ///< Nothing if there is no table.
  std::uint64_t checkpoint = 0;          ///< The version that the replay started from.
  Json metadata = Json::object();        ///< The table's columns and properties.
  FileActions files;
};

/// The data files of a load.
struct NewFiles {
  const StagedSink& sink;
  const LoadPlan& plan;
  const TableState& state;  ///< These two are the table's when the load began.
  const Json& metadata;
  std::vector<std::string>& removed;  ///< The files that the load's edits take out, in order.
  std::vector<DataFile> files;
  bool are_in_table = false;  ///< An earlier attempt to commit has put them at their paths.
  Json checked_schema;        ///< Lets a format skip a check that an earlier attempt has made.
};

class Format {
 public:
  Format(Storage& table, RunFiles::DamageError damaged)
      : run_files(table.root(), table, std::string(kOwnFolder), damaged), storage(table) {}
  virtual ~Format() = default;

  // Reading

  /// Throws if cleave cannot read such a table.
  [[nodiscard]] virtual std::unique_ptr<Snapshot> read_snapshot() const = 0;

  /// The path and size of an action's file; and its number of rows, if the action states it.
  [[nodiscard]] virtual DataFile file_of(const Json& action) const = 0;
  [[nodiscard]] virtual std::optional<std::uint64_t> rows_of(const Json& action) const = 0;

  /// Gives `state`, which has its shape, each of the snapshot's files with its size and partition.
  virtual void add_files(const Snapshot& snapshot, TableState& state) const = 0;

  /// The partition of an action's file, in a table with this metadata and shape.
  [[nodiscard]] virtual PartitionValues partition_in(const Json& action, const Json& metadata,
                                                     const TableShape& shape) const = 0;

  /// Takes out of an action all that it quotes of its file's values.
  virtual void drop_statistics(Json& action) const = 0;

  [[nodiscard]] virtual TableShape shape_in(const Json& metadata) const = 0;

  /// Whether they agree in partitioning, and in all that they declare about each column.
  [[nodiscard]] virtual bool have_same_columns(const Json& one, const Json& other) const = 0;

  /// These are as in `Table`, for a table with this metadata.
  [[nodiscard]] virtual bool keeps_files(const Json& metadata, const TableShape& old,
                                         const TableShape& next) const = 0;
  [[nodiscard]] virtual bool switches_folders(const Json& /*metadata*/) const { return false; }
  [[nodiscard]] virtual bool is_adopted(const Json& /*metadata*/) const { return false; }

  /// The paths at which the data file `path` can be. The first is `path`.
  [[nodiscard]] virtual std::vector<std::string> places_of(const std::string& path) const {
    return {path};
  }

  /// Whether each file of the view's version is at its path; and the step that makes it so.
  [[nodiscard]] virtual bool is_placed(const View& /*view*/) const { return true; }
  virtual void place_files(const Log& /*log*/) const {}

  /// Whether programs other than cleave may commit to the log. They may declare more about the
  /// columns than a shape holds; `declared_schema` and `violation_finder` give that.
  [[nodiscard]] virtual bool has_other_writers() const = 0;
  [[nodiscard]] virtual std::shared_ptr<arrow::Schema> declared_schema(
      const Json& /*metadata*/) const {
    return nullptr;
  }
  [[nodiscard]] virtual FindViolation violation_finder(const Json& /*metadata*/) const {
    return {};
  }

  [[nodiscard]] virtual std::optional<VersionFolders> version_folders(const Log& /*log*/) const {
    return std::nullopt;
  }

  // Loading, in the order of the calls

  /// Throws unless a new table may be made in a folder that holds files or folders of these names.
  virtual void require_unused_folder(const std::vector<std::string>& names) const = 0;

  /// Brings the table up to date before any change is planned. The lock, if any, is held.
  virtual void before_writing(const Log& /*log*/) const {}

  /// Throws a usage error for columns that the format cannot hold.
  virtual void check_columns(const arrow::Schema& /*schema*/, const LoadPlan& /*plan*/) const {}

  /// Drops the files that the table does not need, and gives the others their final paths.
  virtual void arrange_files(NewFiles& load, std::uint64_t run,
                             const std::string& run_id) const = 0;

  /// Where a new file of the run `run_id` waits for the commit.
  [[nodiscard]] virtual std::string upload_path(const std::string& path,
                                                const std::string& /*run_id*/) const {
    return path;
  }

  /// The action that adds `file`. Also sets its partition, unless it is a copy.
  [[nodiscard]] virtual Json add_action(DataFile& file, const TableShape& shape) const = 0;

  /// The metadata of a new table. Its id must be that of the run that makes it.
  [[nodiscard]] virtual Json first_metadata(const NewFiles& load,
                                            const std::string& run_id) const = 0;

  /// Checks the load against the table, and completes the entry's metadata and adds.
  virtual void plan_load(NewFiles& load, const TableState& state, RunEntry& entry) const = 0;

  /// Throws a refusal if it cannot be told whether a partition of `state` is one of `loaded`.
  virtual void require_distinct(const TableState& state,
                                const std::set<PartitionValues>& loaded) const = 0;

  /// The last step in planning any load or rollback. It may still refuse.
  virtual void finish_plan(RunEntry& entry) const = 0;

  // Rolling back and vacuuming

  /// Takes back in `metadata` the change of columns that `done` made.
  virtual void restore_columns(const RunEntry& done, Json& metadata) const = 0;

  /// What users can run to undo other writers' commits too, if there is any such thing.
  [[nodiscard]] virtual std::string_view restore_command() const { return ""; }
  virtual void after_rollback(Table& /*table*/, RunRecord& /*record*/) const {}

  /// Takes the files that readers may still need out of `unused`, and says so in `notes`.
  virtual void keep_needed_files(const View& /*view*/, std::set<std::string>& /*unused*/,
                                 std::vector<std::string>& /*notes*/) const {}
  virtual void after_vacuum(const View& /*view*/) const {}

  const RunFiles run_files;
  Storage& storage;
};

/// A table with a commit log in `format`, which must have been made for `storage`.
std::unique_ptr<Table> open(std::unique_ptr<Storage> storage, std::unique_ptr<const Format> format);

/// For `TableFormat::open`.
template <typename SomeFormat>
std::unique_ptr<Table> open_as(std::unique_ptr<Storage> storage) {
  auto format = std::make_unique<const SomeFormat>(*storage);
  return open(std::move(storage), std::move(format));
}

}  // namespace cleave::commit_log
