#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"
#include "io/storage/file_ops.h"

namespace cleave {

/// One run's local folder for what it writes before it commits, which goes with this object. So
/// does the table's lock, if there is one.
class Workplace {
 public:
  virtual ~Workplace() = default;

  [[nodiscard]] virtual const std::string& folder() const = 0;
  [[nodiscard]] virtual FileOps& files() = 0;
};

struct Upload {
  std::string source;  ///< In a workplace, or else in the storage itself, which must be remote.
  std::string path;
  bool is_in_storage = false;
};

/// The files below one folder, on a disk, S3 or HDFS. Paths are relative to that folder. Any thread
/// may read.
class Storage {
 public:
  virtual ~Storage() = default;

  /// Absolute, or a URL without credentials.
  [[nodiscard]] virtual const std::string& root() const = 0;
  [[nodiscard]] std::string at(std::string_view path) const;

  /// Only a local one has a lock.
  [[nodiscard]] virtual bool is_local() const = 0;

  /// The names of the files and folders in `folder`, in any order; none if it is missing. Those
  /// that sort before `first` are left out.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder,
                                                      const std::string& first) const = 0;

  /// These three give nothing if there is no such file. `read` passes it in pieces.
  [[nodiscard]] virtual std::optional<std::uint64_t> size_of(const std::string& path) const = 0;
  [[nodiscard]] virtual std::optional<std::string> get(const std::string& path) const = 0;
  virtual bool read(const std::string& path,
                    const std::function<void(std::string_view)>& take) const = 0;

  /// For Arrow's readers. A remote file is fetched whole, and is empty if it is missing.
  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open(const std::string& path) const;

  /// Waits for the lock, or makes sure that `put_if_absent` can stand in for one.
  [[nodiscard]] virtual std::unique_ptr<Workplace> open_workplace() = 0;

  /// Makes a file appear whole and durably, unless there is one. Of all who try with different
  /// bytes, one gets true. If this throws, the file may be there or not.
  virtual bool put_if_absent(const std::string& path, std::string_view bytes) = 0;

  /// Creates or replaces a file in one step. A power failure may undo that.
  virtual void put(const std::string& path, std::string_view bytes) = 0;

  /// Stores files that are synced, durably and under names that nobody else uses.
  virtual void put_files(std::span<const Upload> uploads) = 0;

  /// It may be missing.
  virtual void remove(const std::string& path) = 0;
  virtual void remove_folder(const std::string& path) = 0;

  /// Calls `work(0)` to `work(count - 1)`, side by side if each would wait for a server.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& work) const;
};

/// Of a folder or a URL. Touches nothing. Tests pass `files` to make local operations fail.
std::unique_ptr<Storage> open_storage(const std::string& location, const Control* control,
                                      FileOps* files = nullptr);
std::unique_ptr<Storage> remote_storage(const std::string& url, const Control* control);

/// Has no root, so that its paths are the file system's own.
Storage& local_disk();

}  // namespace cleave
