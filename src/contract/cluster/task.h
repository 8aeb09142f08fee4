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

/// The messages between a run and its tasks. Large data goes through files in a `TaskFolder`.
namespace cleave {

/// For each key set of `CheckingSink`, a file of packed keys, or an empty path if it has none.
using KeyFiles = std::vector<std::string>;

struct TaskRequest {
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
  KeyFiles earlier_keys;  ///< Keys that earlier tasks have. Empty if it is the only task.
};

struct TaskError {
  ErrorKind kind = ErrorKind::kData;
  std::string message;  ///< Empty if there was no error.
  Place place;
};

struct TaskResult {
  TaskError error;
  RowStats stats;
  std::string folder;  ///< Where this attempt wrote its files.
  std::vector<StagedFile> files;
  std::string rejects;  ///< For `replay_log`.
  std::string repairs;
  KeyFiles new_keys;
};

/// A request for a task of `contract`, still without its split. It omits `monitoring`.
TaskRequest request_for(const Contract& contract);

std::string pack_request(TaskRequest request);
TaskResult unpack_result(std::string_view bytes);

/// Adds the records that a task logged in the file `path`, if that is not empty.
void replay_log(const Storage& shared, const std::string& path, RecordLog& log);

/// Throws an I/O error if the file is missing.
std::string read_shared_file(const Storage& shared, const std::string& path);

}  // namespace cleave
