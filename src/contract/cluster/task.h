// What all kinds of task share.
//
// A kind of task is a struct that core/serialization.h can pack. It has a `kName`, and a method
// `run(TaskAttempt&)` that returns its result. run_task.cc lists all of them. Requests and results
// are small. Anything large goes through the shuffle, or through files in a `TaskFolder`.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "contract/cluster/cluster.h"
#include "contract/cluster/messages.h"
#include "contract/spec/contract.h"
#include "io/local/scratch_folder.h"
#include "table/edit/key_index.h"

namespace cleave {

/// The contract as tasks get it.
struct TaskSetup {
  Setting settings;
  Secrets secrets;
  std::optional<std::uint64_t> threads;
  std::optional<std::uint64_t> memory;
  std::optional<std::uint64_t> max_record_size;
  bool provenance = false;
  bool old_readers = false;
  std::string format;
  std::vector<TableColumn> table_columns;
  Spellings table_spellings;
  std::vector<FixedColumn> fixed_columns;
  std::string table;                   ///< Absolute, or a URL.
  std::vector<std::string> locations;  ///< From `locations_for_tasks`.
  std::string shared_folder;           ///< Empty until the run has one.

  friend void each_member(auto& visit, TaskSetup& setup) {
    visit(setup.settings, setup.secrets, setup.threads, setup.memory, setup.max_record_size,
          setup.provenance, setup.old_readers, setup.format, setup.table_columns,
          setup.table_spellings, setup.fixed_columns, setup.table, setup.locations,
          setup.shared_folder);
  }
};

/// It omits `monitoring`, and the passwords of the lookups' sources.
TaskSetup setup_for(const Contract& contract);

struct TaskRequest {
  std::string setup;  ///< A packed `TaskSetup`.
  std::string kind;
  std::string work;

  friend void each_member(auto& visit, TaskRequest& own) { visit(own.setup, own.kind, own.work); }
};

struct TaskOutcome {
  SentError error;
  std::string result;

  friend void each_member(auto& visit, TaskOutcome& own) { visit(own.error, own.result); }
};

/// One attempt at a task. It writes into a folder of its own, so that it cannot disturb another.
class TaskAttempt {
 public:
  TaskAttempt(const TaskSetup& given, unsigned threads, Shuffle& blocks, Control& its_control);

  /// A local folder to write in. Throws if the run no longer waits for files.
  const std::string& folder();

  /// Returns the path under which others will find a file of `folder`, if the attempt succeeds.
  std::string share(const std::string& path);

  /// The same for data files. Notes what a commit must know of them, unless they are spooled.
  WrittenFiles share(std::vector<StagedFile> files, bool is_spool = false);

  /// Writes `bytes` to the file `name`, and shares it.
  std::string share_bytes(std::string_view name, std::string_view bytes);

  /// A sink that writes data files in `folder`.
  std::unique_ptr<StagedSink> open_sink(LoadPlan plan);

  /// Where the shared files are.
  [[nodiscard]] const Storage& shared() const { return remote_ ? *remote_ : local_disk(); }
  const Table& table();
  [[nodiscard]] KeyLimits key_limits() const;

  /// Uploads what was shared, if the table is at a URL.
  void finish();

  const TaskSetup& setup;
  Shuffle& shuffle;
  Control& control;
  Contract contract;

 private:
  void require_open() const;

  std::unique_ptr<Storage> remote_;
  std::unique_ptr<Table> table_;
  const TableState no_table_;
  std::optional<ScratchFolder> scratch_;
  std::string folder_;
  std::string shared_as_;  // The path of `folder_` in the shared storage.
  std::vector<Upload> uploads_;
};

/// These throw an I/O error if the file is missing. The second passes it in pieces.
std::string read_shared_file(const Storage& shared, const std::string& path);
void read_shared_file(const Storage& shared, const std::string& path,
                      const std::function<void(std::string_view)>& take);

/// Says that this machine cannot see `path`, and what to do.
std::string cannot_see_message(const std::string& path);

}  // namespace cleave
