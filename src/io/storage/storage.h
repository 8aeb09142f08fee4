#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/control.h"
#include "io/storage/file_ops.h"

namespace cleave {

/// cleave's own files within a table. Delta's readers and its VACUUM skip a name with this start.
inline constexpr std::string_view kOwnFolder = "_cleave";

/// Tests the server's conditional puts, and so is in every table that cleave writes on S3 or HDFS.
inline constexpr std::string_view kProbeFile = "_cleave/probe";

/// The local folder where a run writes before it commits. Destroying this object deletes the folder
/// and releases the table's lock, if there is one.
struct WorkFolder {
  WorkFolder() = default;
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  virtual ~WorkFolder() = default;

  [[nodiscard]] virtual const std::string& path() const = 0;
};

struct Upload {
  std::string source;  ///< In a work folder, or else in the storage itself, which must be remote.
  std::string path;
  bool is_in_storage = false;
};

/// A file with its size, or a folder.
struct FolderEntry {
  std::string name;
  std::optional<std::uint64_t> size;
};

/// The files below one folder, on a disk, S3 or HDFS. Paths are relative to that folder. Any thread
/// may read.
class Storage {
 public:
  /// While this object lives, cancelling the run does not stop the storage's requests.
  class Uncancellable {
   public:
    explicit Uncancellable(Storage& storage)
        : storage_(storage), control_(std::exchange(storage.control_, nullptr)) {}
    ~Uncancellable() { storage_.control_ = control_; }

   private:
    Storage& storage_;
    const Control* control_;
  };

  virtual ~Storage() = default;

  /// Absolute, or a URL without credentials.
  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string at(std::string_view path) const;

  /// Only a local storage has a lock.
  [[nodiscard]] virtual bool is_local() const = 0;

  /// For changing files on this machine, such as those in a work folder.
  [[nodiscard]] FileOps& local_files() const { return files_; }

  [[nodiscard]] const Control* control() const { return control_; }
  void throw_if_cancelled() const;

  /// The names of the files and folders in `folder`, in any order; none if it is missing. Those
  /// that sort before `first` are left out.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder,
                                                      const std::string& first) const = 0;

  /// All that is in `folder`, in any order.
  [[nodiscard]] virtual std::vector<FolderEntry> entries(const std::string& folder) const = 0;

  /// These three give nothing if there is no such file. `read` passes it in pieces.
  [[nodiscard]] virtual std::optional<std::uint64_t> size_of(const std::string& path) const = 0;
  [[nodiscard]] virtual std::optional<std::string> get(const std::string& path) const = 0;
  virtual bool read(const std::string& path,
                    const std::function<void(std::string_view)>& take) const = 0;

  /// For Arrow's readers. A remote file is fetched whole, and is empty if it is missing.
  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open(const std::string& path) const;

  /// `crc64:` and the CRC-64/XZ of a file, in hex.
  [[nodiscard]] std::string checksum(const std::string& path) const;

  /// Waits for the lock. Where there is none, it checks that `put_if_absent` is atomic instead.
  [[nodiscard]] virtual std::unique_ptr<WorkFolder> open_work_folder() = 0;

  /// Creates a file whole and durably, unless it exists. If several writers try with different
  /// bytes, one gets true. If this throws, the file may be there or not.
  virtual bool put_if_absent(const std::string& path, std::string_view bytes) = 0;

  /// Creates or replaces a file in one step. A power failure may undo that.
  virtual void put(const std::string& path, std::string_view bytes) = 0;

  /// The same for a file that a power failure must not leave empty.
  virtual void replace(const std::string& path, std::string_view bytes) { put(path, bytes); }

  /// Stores files durably. They must be synced, and have names that nobody else uses.
  virtual void put_files(std::span<const Upload> uploads) = 0;

  /// Makes a file appear whole and durably at `to`. S3 can only copy, so there it stays at `from`
  /// too.
  virtual void move(const std::string& from, const std::string& to) = 0;

  /// The file or folder may be missing.
  virtual void remove(const std::string& path) = 0;
  virtual void remove_folder(const std::string& path) = 0;

  /// Calls `work(0)` to `work(count - 1)`, in parallel if each would wait for a server.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& work) const;

 protected:
  Storage(std::string root, const Control* control, FileOps& files)
      : root_(std::move(root)), control_(control), files_(files) {}

  std::string root_;
  const Control* control_;
  FileOps& files_;
};

/// Opens a folder or a URL, and changes nothing. Tests pass `files` to make local operations fail.
std::unique_ptr<Storage> open_storage(const std::string& location, const Control* control,
                                      FileOps* files = nullptr);
std::unique_ptr<Storage> remote_storage(const std::string& url, const Control* control);

/// A storage without a root, whose paths are the file system's own.
Storage& local_disk();

/// For names that no other writer will choose.
std::string random_uuid();

}  // namespace cleave
