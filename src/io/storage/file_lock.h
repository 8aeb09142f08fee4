#pragma once

#include <memory>
#include <string>

#include "core/control.h"
#include "io/descriptor.h"

namespace cleave {

/// Holds the `flock` of a file for as long as this object lives. A child that the process forks
/// meanwhile does not inherit it, so the lock ends with its holder even if the child lives on.
class FileLock {
 public:
  /// Waits until nobody else holds the lock. Creates the file if it is missing.
  static std::unique_ptr<FileLock> wait_for(const std::string& path, const Control* control);

  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  explicit FileLock(const std::string& path);

  Descriptor file_;
};

}  // namespace cleave
