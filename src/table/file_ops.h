#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace cleave {

/// Every change that a commit makes to the file system, so that a test can fail each in turn or
/// die after it. All throw I/O errors, and nothing is durable before `sync`.
class FileOps {
 public:
  virtual ~FileOps() = default;

  /// With its parents; it may exist.
  virtual void make_folder(const std::string& path);
  virtual void write(const std::string& path, std::string_view bytes);
  virtual void link(const std::string& from, const std::string& to);
  virtual void rename(const std::string& from, const std::string& to);

  /// Swaps two folders in one step.
  virtual void exchange(const std::string& one, const std::string& other);

  /// A file, or a folder with all in it; it may be missing.
  virtual void remove(const std::string& path);

  /// Gives folder `to` the owner, permissions and access lists of folder `from`.
  virtual void copy_access(const std::string& from, const std::string& to);

  /// Files and folders, side by side.
  virtual void sync(std::span<const std::string> paths);
};

/// What is below a folder, by relative path. Links are files, and are not followed.
struct Tree {
  std::map<std::string, std::uint64_t> files;  ///< To their inode numbers.
  std::set<std::string> folders;               ///< Without the root.
};

/// Empty if there is no such folder.
Tree list_tree(const std::string& root, bool recursive = true);

bool path_exists(const std::string& path);

/// Nothing if there is no such file.
std::optional<std::string> read_whole_file(const std::string& path);

/// "a/b" of "a/b/c", and "" of "c".
std::string_view parent_of(std::string_view path);

/// Throws "cannot `action` 'path'" with the cause that the `errno` value `code` stands for.
[[noreturn]] void fail_on_file(std::string_view action, const std::string& path, int code);

/// Closes a descriptor when it goes.
class OpenFile {
 public:
  /// Throws unless `path` opens with `flags`.
  OpenFile(const std::string& path, int flags);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  void write(std::string_view bytes) const;

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace cleave
