#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/file_ops.h"

namespace cleave::delta {

/// What a Delta log needs of the storage below one folder. Paths are relative to that folder.
class LogStore {
 public:
  virtual ~LogStore() = default;

  /// For messages.
  [[nodiscard]] virtual const std::string& root() const = 0;

  /// The names of the files and folders in `folder`, in any order; none if it is missing.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder) const = 0;

  [[nodiscard]] virtual std::optional<std::string> get(const std::string& path) const = 0;

  /// Makes a file appear whole and durably, unless there is one. Of all who try, one gets true.
  /// If this throws, the file may be there or not.
  virtual bool put_if_absent(const std::string& path, std::string_view bytes) = 0;
};

std::unique_ptr<LogStore> local_store(std::string root, FileOps& files);

/// Throws the error for a file of the log or of cleave's own that cannot be made sense of.
[[noreturn]] void fail_as_unreadable(const LogStore& store, std::string_view path,
                                     std::string_view why);

}  // namespace cleave::delta
