#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"
#include "io/text.h"

namespace cleave {

struct OpenOptions {
  std::string encoding;  ///< Empty: UTF-8, or what a byte order mark says.
  bool binary = false;   ///< Decompress, but hand the bytes on as they are.
  /// False promises that this is the last pass, so a pipe need not be spooled any further.
  bool may_reopen = true;
  const Control* control = nullptr;  ///< Ends a wait for a silent pipe.
};

/// What a listing tells of a file that keeps its name, as a pipe does not.
struct FileStatus {
  /// Differs after any change. Zero if the storage is too vague to promise that.
  std::int64_t version = 0;
  std::optional<std::chrono::system_clock::time_point> modified;
};

/// Something to read, as often as needed, and with the same bytes each time. A pipe is spooled to
/// an unnamed temporary file as it is read. A file holds no descriptor while it is not open.
class Input {
 public:
  virtual ~Input() = default;

  /// As the user spelled it, for messages.
  [[nodiscard]] virtual const std::string& name() const = 0;

  /// As stored, when it was found. What a file gains later is not read. Unknown for a pipe.
  [[nodiscard]] virtual std::optional<std::uint64_t> stored_size() const = 0;

  /// Differs after a change that kept the size, as far as the storage can tell.
  [[nodiscard]] virtual std::string stamp() const { return {}; }

  /// As it was when it was found. None for a pipe.
  [[nodiscard]] virtual std::optional<FileStatus> file_status() const { return std::nullopt; }

  /// Starts a pass. Compression is told by the first bytes, not by the name.
  [[nodiscard]] virtual std::unique_ptr<Text> open(const OpenOptions& options) = 0;
};

using Inputs = std::vector<std::shared_ptr<Input>>;

/// Expands files, globs, folders and `-`, in the order given and then by name. A folder stands for
/// the files in and below it, except those that Hadoop hides (`_x`, `.x`). Throws if a location
/// matches nothing.
Inputs find_inputs(std::span<const std::string> locations);

/// `bytes` must outlive the input.
std::shared_ptr<Input> memory_input(std::string name, std::string_view bytes);

/// `pull` fills some of its span and returns how much, or 0 at the end. It is called from any
/// thread, one at a time.
std::shared_ptr<Input> stream_input(std::string name,
                                    std::function<std::size_t(std::span<char>)> pull);

/// Throws a usage error if writing `path`, a file or a folder, would replace one of `inputs`,
/// under any name or link.
void refuse_to_replace_input(const std::string& path, const Inputs& inputs);

}  // namespace cleave
