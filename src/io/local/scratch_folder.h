#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "core/environment.h"
#include "io/descriptor.h"

namespace cleave {

/// A new folder under `TMPDIR` that only its owner can read. The destructor removes it.
class ScratchFolder {
 public:
  ScratchFolder() : path_(temporary_pattern()) {
    if (mkdtemp(path_.data()) == nullptr) throw_errno("make", path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace cleave
