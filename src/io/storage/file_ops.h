#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "io/descriptor.h"

namespace cleave {

/// Every change that a commit makes to the file system. They are virtual so that a test can fail
/// each in turn, or exit after it. All throw I/O errors, and nothing is durable before `sync`.
class FileOps {
 public:
  virtual ~FileOps() = default;

  /// Makes its parents too. The folder may exist already.
  virtual void make_folder(const std::string& path);
  virtual void write(const std::string& path, std::string_view bytes);
  virtual void link(const std::string& from, const std::string& to);
  virtual void rename(const std::string& from, const std::string& to);

  /// Swaps two folders in one step.
  virtual void exchange(const std::string& one, const std::string& other);

  /// Deletes a file, or a folder with all in it. It may be missing.
  virtual void remove(const std::string& path);

  /// Gives folder `to` the owner, permissions and access lists of folder `from`.
  virtual void copy_access(const std::string& from, const std::string& to);

  /// Syncs files and folders in parallel.
  virtual void sync(std::span<const std::string> paths);
};

/// What is below a folder, by relative path. Links are files, and are not followed.
struct Tree {
  std::map<std::string, std::uint64_t> files;  ///< To their inode numbers.
  std::set<std::string> folders;               ///< Without the root.
};

/// Empty if there is no such folder. Names that sort before `first` are left out.
Tree list_tree(const std::string& root, bool recursive = true, std::string_view first = "");

bool path_exists(const std::string& path);

/// Nothing if there is no such file.
std::optional<std::string> read_whole_file(const std::string& path);

/// "a/b" of "a/b/c", and "" of "c".
std::string_view parent_of(std::string_view path);

/// "a/b" of "a" and "b", and "b" of "" and "b".
std::string path_in(std::string_view folder, std::string_view name);

/// Whether the file system of `path`, which need not exist, can swap two folders. NFS cannot.
bool can_swap_folders(const std::string& path);

/// `throw_errno` for a fault that the standard library reported.
[[noreturn]] void throw_fault(std::string_view action, const std::string& path,
                              std::error_code fault);

/// Throws unless `path` opens with the `flags` of open(2).
Descriptor open_file(const std::string& path, int flags);

/// Opens `path` for writing with further `flags`, creating it if need be, and writes all of
/// `bytes`.
void write_file(const std::string& path, int flags, std::string_view bytes);

}  // namespace cleave
