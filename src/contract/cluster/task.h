#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "contract/rows/row_stats.h"
#include "contract/spec/contract.h"
#include "core/record_log.h"
#include "io/storage/storage.h"
#include "table/model/staged_sink.h"

/// What passes between a run and its tasks. Bulk goes through files in a `TaskFolder`.
namespace cleave {

/// Files of keys, as `KeySet::journal` spells them, by the sets of `CheckingSink::prepare_keys`. A
/// set without keys has an empty path.
using KeyFiles = std::vector<std::string>;

struct TaskOrder {
  Setting settings;
  Secrets secrets;
  std::optional<std::uint64_t> threads;
  std::optional<std::uint64_t> memory;
  std::optional<std::uint64_t> max_record_size;
  bool provenance = false;
  bool old_readers = false;
  std::vector<std::string> apart;  ///< As in `LoadPlan`.
  std::string format;              ///< Of the data files; empty if the rows are only checked.
  std::vector<TableColumn> table_columns;

  std::vector<std::string> locations;  ///< From `locations_for_tasks`.
  std::string shared_folder;
  std::string split;
  KeyFiles earlier_keys;  ///< Keys that the task must take as seen. None if it is the only one.
};

struct TaskFault {
  ErrorKind kind = ErrorKind::kData;
  std::string message;  ///< Empty if there was no fault.
  Place place;
};

struct TaskResult {
  TaskFault fault;
  Tally tally;
  std::string folder;  ///< The attempt's own.
  std::vector<StagedFile> files;
  std::string rejects;  ///< For `replay_log`.
  std::string repairs;
  KeyFiles new_keys;
};

/// The order for a task of `contract`, still without its work. It leaves `monitoring` behind.
TaskOrder order_for(const Contract& contract);

std::string pack_order(TaskOrder order);
TaskResult unpack_result(std::string_view bytes);

/// Adds the records that a task logged in the file `path`, if that is not empty.
void replay_log(const Storage& shared, const std::string& path, RecordLog& log);

/// Throws an I/O error if the file is missing.
std::string read_shared_file(const Storage& shared, const std::string& path);

}  // namespace cleave
