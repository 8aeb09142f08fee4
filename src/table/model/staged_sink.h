#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/control.h"
#include "core/sink.h"
#include "table/table.h"

namespace cleave {

class TaskFolder;

struct StagedFile {
  std::string path;        ///< Within the table.
  std::string written_as;  ///< Within the job's folder.
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::string location;  ///< The one input that the rows came from, if they were kept apart.

  // A task has put it in a remote table's storage. Once adopted, `written_as` is its path there.
  bool is_uploaded = false;
  std::string checksum;
  std::string statistics;
};

struct StagingJob {
  std::string folder;
  LoadPlan plan;
  const TableState* state = nullptr;  ///< That the rows must fit.
  std::function<std::string(std::size_t group)> stem;
  const Control* control = nullptr;
};

/// Writes a load's data files, in one group for all inputs or in one for each.
class StagedSink : public Sink {
 public:
  /// These are complete after `finish`.
  [[nodiscard]] virtual const arrow::Schema& schema() const = 0;
  [[nodiscard]] virtual const TableShape& shape() const = 0;
  [[nodiscard]] virtual const std::vector<StagedFile>& files() const = 0;

  [[nodiscard]] virtual const std::string& folder() const = 0;

  /// Takes over, under names of its own, the `files` that a like sink wrote in `from`, which is on
  /// the same file system unless they are uploaded. Requires `start`.
  virtual void adopt(const std::string& from, const std::vector<StagedFile>& files) = 0;

  /// Keeps the folder of uploaded files for as long as a commit may need them.
  std::shared_ptr<const TaskFolder> uploads;
};

std::unique_ptr<StagedSink> staged_sink(StagingJob job);

}  // namespace cleave
