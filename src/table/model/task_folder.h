#pragma once

#include <memory>
#include <string>

#include "io/storage/storage.h"

namespace cleave {

/// Where the tasks of one run leave their files for the driver. Destroying this object deletes it.
///
/// For a table at a URL it lies in the table, so that the machines need share no disk, and paths
/// are those of the table's storage. Otherwise they are those of `local_disk`.
class TaskFolder {
 public:
  /// A local one is made in `near` or, if that does not exist yet, in the nearest folder above it.
  TaskFolder(const std::string& table, const std::string& near);
  TaskFolder(const TaskFolder&) = delete;
  TaskFolder& operator=(const TaskFolder&) = delete;
  ~TaskFolder();

  [[nodiscard]] Storage& storage() const { return remote_ ? *remote_ : local_disk(); }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::unique_ptr<Storage> remote_;
  std::string path_;
};

/// Whether the driver still waits for files in the task folder at `path`.
bool is_open_to_tasks(const Storage& storage, const std::string& path);

/// Deletes the task folders that killed runs left in a table at a URL more than a day ago.
void remove_old_task_folders(Storage& table);

}  // namespace cleave
