#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "io/descriptor.h"

namespace cleave {

/// A new folder under `TMPDIR` that only its owner can read, and that goes with this object.
class ScratchFolder {
 public:
  ScratchFolder() {
    const char* base = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
    path_ = std::string(base != nullptr && *base != '\0' ? base : "/tmp") + "/cleave-XXXXXX";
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
