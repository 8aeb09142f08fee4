#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/control.h"
#include "core/options.h"
#include "core/sink.h"
#include "table/model/state.h"

namespace cleave {

class TaskFolder;

/// The columns by which mode `merge` matches rows, and by which it tells the latest.
struct MergeKey {
  std::vector<std::string> key;
  std::vector<std::string> latest_by;
};

/// How a load's rows are stored.
struct LoadPlan {
  LoadMode mode = LoadMode::kAppend;
  /// `to` (parquet if empty, orc or delta), `partition_by`, `compression`, `threads`, `memory`, and
  /// `provenance`. Without `provenance`, the sink drops those two columns if the rows have them.
  Options options;
  /// Gives each input data files of its own, so that it can be replaced alone. The rows must then
  /// end in the provenance columns.
  bool separate_inputs = false;
  std::set<std::string, std::less<>> apart;  ///< The same for just the inputs at these locations.
  /// The share of a partition's rows that `overwrite_partitions` may drop. More is refused.
  double max_drop = 1;
  MergeKey merge;
  /// Readers of a new table will ask a catalog for its folders, so those can be switched.
  bool has_catalog = false;
  /// Tells the columns whose values must stay out of the table's log. Empty if there are none.
  std::function<bool(std::string_view column)> is_sensitive;

  [[nodiscard]] bool keeps_apart(std::string_view location) const {
    return separate_inputs || apart.contains(location);
  }
};

/// The shape that rows of `schema` have when they are stored under `plan`.
TableShape stored_shape(const arrow::Schema& schema, const LoadPlan& plan);

struct StagedFile {
  std::string path;        ///< Within the table.
  std::string written_as;  ///< Within the job's folder.
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::string location;  ///< The one input that the rows came from, if they were kept apart.

  // These are for a file that a task has uploaded to a remote table. After `adopt`, `written_as` is
  // its path in the table's storage.
  bool is_uploaded = false;
  std::string checksum;
  std::string statistics;

  // These are for a copy of stored rows, as in `DataFile`.
  std::vector<RowSpan> spans;
  PartitionValues partition;
};

struct StagingJob {
  std::string folder;
  LoadPlan plan;
  const TableState* state = nullptr;  ///< The version that the rows must fit.
  std::function<std::string(std::size_t group)> stem;
  std::function<TableShape(const arrow::Schema&, const LoadPlan&)> shape_of = stored_shape;
  const Control* control = nullptr;
};

/// Writes a load's data files, in one group for all inputs or in one for each.
class StagedSink : public Sink {
 public:
  /// These are complete after `finish`. More files may be adopted after that.
  [[nodiscard]] virtual const arrow::Schema& schema() const = 0;
  [[nodiscard]] virtual const TableShape& shape() const = 0;
  [[nodiscard]] virtual const std::vector<StagedFile>& files() const = 0;

  [[nodiscard]] virtual const std::string& folder() const = 0;

  /// The local path of a file that is numbered as in `files`, and was not uploaded.
  [[nodiscard]] std::string path_of(const DataFile& file) const {
    return folder() + '/' + files()[file.number].written_as;
  }

  /// Takes over and renames the `files` that a task's sink wrote in the folder `from`. That is on
  /// the same file system, unless they are uploaded. Requires `start`.
  virtual void adopt(const std::string& from, const std::vector<StagedFile>& files) = 0;

  /// Keeps the folder of uploaded files for as long as a commit may need them.
  std::shared_ptr<const TaskFolder> uploads;
};

std::unique_ptr<StagedSink> staged_sink(StagingJob job);

}  // namespace cleave
