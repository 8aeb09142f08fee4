#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "table/edit/data_files.h"
#include "table/model/load.h"

namespace cleave {

/// Rows on their way from an old file to a new one.
struct Original {
  DataFile file;
  RowSet dropped;  ///< It has no size if none are, or if they are listed in `dropped_list`.
  std::string dropped_list;  ///< A file in a `TaskFolder`.
  bool keeps_none = false;
};

/// One new file: all rows of several originals, or one of the equal pieces of a large one.
struct FileCopy {
  std::vector<const Original*> originals;
  std::uint64_t piece = 0;
  std::uint64_t pieces = 1;

  [[nodiscard]] std::uint64_t bytes() const;
};

/// Where and how stored rows are copied.
struct CopyJob {
  const DataFiles& files;
  const TableShape& shape;  ///< Of the new files.
  const Options& options;
  const IsWithdrawn& is_withdrawn;
  std::string folder;
};

/// Returns one file for each of `copies`, whose `dropped` rows must be at hand.
std::vector<StagedFile> write_copies(const CopyJob& job, std::span<const FileCopy> copies);

/// Changes rows that a table already has. A data file never changes, so the rows that stay are
/// copied to new files, which take the old ones' place in the same commit as the load's own.
class Editor {
 public:
  /// A copy of a larger file is split, so that later edits need to copy less.
  static constexpr std::uint64_t kFileBytes = 128 << 20;

  /// The load's sink must have been started by the time of `copy_stored_rows`.
  explicit Editor(Load& load);

  [[nodiscard]] Load& load() const { return load_; }
  [[nodiscard]] const DataFiles& files() const { return files_; }

  /// `file` is one of the load's state.
  void drop_rows(const DataFile& file, RowSet rows);

  /// The same for rows that a task has listed, which lie in the spans `touched`. Requires
  /// `copy_elsewhere`.
  void drop_listed_rows(const DataFile& file, std::string list, bool keeps_none,
                        std::span<const RowSpan> touched);

  /// Joins files of one partition, in this order.
  void join(std::span<const DataFile* const> files);

  /// Brings back some rows of a file that has left the table.
  void restore_rows(DataFile file, const RowSet& rows);

  /// Finishes the load's sink, and copies the rows that stay. It also copies the files that hold
  /// rows which `record` replaces among others, and those that must get the load's columns.
  void copy_stored_rows(const RunRecord& record);

  /// Commits the load with these edits, after `copy_stored_rows`.
  void commit(RunRecord& record, const RenderReport& render);

  Change edits;
  IsWithdrawn is_withdrawn;  ///< More rows to drop. If it is empty, those that the record replaces.
  /// If set, it has other processes write the copies, and gives them to the load's sink.
  std::function<void(std::span<const FileCopy>, const IsWithdrawn&)> copy_elsewhere;

 private:
  Original& take_out(const DataFile& file);
  void take_out_withdrawn();
  void take_out_for_new_columns();
  void take_out_for_new_folders();
  [[nodiscard]] std::vector<FileCopy> plan_copies() const;

  Load& load_;
  DataFiles files_;
  std::map<std::string, Original> originals_;  // By path.
  std::vector<FileCopy> joined_;
  std::vector<RowSpan> touched_;  // Those that lose rows by `drop_rows`.
};

}  // namespace cleave
