#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "table/folder/history.h"

namespace cleave {

/// How a table's folder differs from a version. Files that Hadoop hides (`_x`, `.x`) do not count.
struct Differences {
  std::vector<std::string> foreign;
  std::vector<std::string> missing;
};

Differences compare(const Tree& folder, const TableState& state);

/// Whether somebody deleted all of the table's files, which ends it as DROP TABLE would.
bool was_dropped(const Differences& differences, const TableState& state);

/// A second folder of hard links, in which the next version is prepared and which is then swapped
/// with the table's folder. After that it holds the previous version, so a commit has to link only
/// the files that the last two runs changed.
class SpareFolder {
 public:
  SpareFolder(const History& history, FileOps& files, std::vector<std::string>& notes);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Makes it hold `next` and the hidden files of `present`, the table's folder. Files of run
  /// `staged_run` are still in `staged_data`. Returns the folders that need a sync.
  std::vector<std::string> prepare(const TableState& next, const Tree& present,
                                   std::uint64_t staged_run, const std::string& staged_data);

  void remove();

  /// Keeps a file that is not cleave's to delete, and adds a note that says where.
  void set_aside(const std::string& folder, const std::string& file);

 private:
  void discard(const std::string& file, std::uint64_t inode, const Tree& present);

  const History& history_;
  FileOps& files_;
  std::vector<std::string>& notes_;
  std::string path_;
};

}  // namespace cleave
