#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/storage/file_ops.h"
#include "io/storage/storage.h"
#include "table/folder/history.h"

namespace cleave {

/// The name of a data file, before its extension. No two runs share one, in any table.
std::string data_file_stem(std::uint64_t run, std::string_view run_id, std::size_t group);

/// How a table's folder differs from a version. Files that Hadoop hides (`_x`, `.x`) do not count.
struct Differences {
  std::vector<std::string> foreign;
  std::vector<std::string> missing;
};

Differences compare(const Tree& folder, const TableState& state);

/// Whether somebody deleted all of the table's files, which ends it as DROP TABLE would.
bool was_dropped(const Differences& differences, const TableState& state);

/// What is wrong with the file at `path` as a copy of `file`, if anything: "is missing".
std::optional<std::string> damage_of(const Storage& storage, const std::string& path,
                                     const DataFile& file);

/// The second folder of hard links, in which the next version is laid out before the two are
/// swapped. It then holds the version before, so a commit links only what two runs changed.
class SpareFolder {
 public:
  SpareFolder(const History& history, FileOps& files, std::vector<std::string>& notes);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Makes it hold `next` and the hidden files of `shown`, the table's folder. Files of run
  /// `staged_run` are still in `staged_data`. Returns the folders that need a sync.
  std::vector<std::string> lay_out(const TableState& next, const Tree& shown,
                                   std::uint64_t staged_run, const std::string& staged_data);

  void remove();

  /// Keeps a file that is not cleave's to delete, and adds a note that says where.
  void set_aside(const std::string& folder, const std::string& file);

 private:
  void discard(const std::string& file, std::uint64_t inode, const Tree& shown);

  const History& history_;
  FileOps& files_;
  std::vector<std::string>& notes_;
  std::string path_;
};

}  // namespace cleave
