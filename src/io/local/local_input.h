#pragma once

#include <sys/stat.h>

#include <compare>
#include <memory>
#include <string>

#include "io/input.h"

namespace cleave {

/// The same for every name and link of a file.
struct FileIdentity {
  explicit FileIdentity(const struct stat& status) : device(status.st_dev), inode(status.st_ino) {}
  auto operator<=>(const FileIdentity&) const = default;

  dev_t device;
  ino_t inode;
};

/// A file, pipe or device on this machine.
class LocalInput : public Input {
 public:
  LocalInput(std::string name, const struct stat& status)
      : name_(std::move(name)), identity_(status) {}

  [[nodiscard]] const std::string& name() const final { return name_; }
  [[nodiscard]] FileIdentity identity() const { return identity_; }

  bool may_be_link = true;  ///< False if the last part of its name is known to be no symbolic link.

 private:
  std::string name_;
  FileIdentity identity_;
};

/// The path that stands for standard input.
inline constexpr std::string_view kStandardInput = "-";

/// `status` is what `stat` has just said of `path`, which is not a folder.
std::shared_ptr<LocalInput> local_input(const std::string& path, const struct stat& status);

}  // namespace cleave
