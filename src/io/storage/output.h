#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/control.h"
#include "io/descriptor.h"

namespace cleave {

/// Bytes on their way to a file that appears whole or not at all. A device, a pipe and `-` are
/// written in place. Destroying an output before `finish` abandons it.
class Output {
 public:
  virtual ~Output() = default;

  /// Whether this is a regular file or /dev/null, and so can be written in any order.
  [[nodiscard]] virtual bool seekable() const = 0;

  /// The bytes appended or reserved so far.
  [[nodiscard]] std::uint64_t size() const { return size_; }

  void append(std::string_view bytes) { write_at(reserve(bytes.size()), {&bytes, 1}); }

  /// Skips `count` bytes, for `write_at` to fill, and returns their offset.
  std::uint64_t reserve(std::uint64_t count) { return std::exchange(size_, size_ + count); }

  /// Fills reserved bytes with `pieces`, one after the other. If the output is `seekable`, any
  /// thread may call this at any time. If not, it must directly follow its `reserve`.
  virtual void write_at(std::uint64_t offset, std::span<const std::string_view> pieces) = 0;

  /// Empties the output. Requires `seekable`, unless it is still empty.
  void restart() {
    if (std::exchange(size_, 0) > 0) truncate();
  }

  virtual void finish() {}

 private:
  virtual void truncate() {}

  std::uint64_t size_ = 0;
};

/// Follows symbolic links, and gives the new file the permissions of the one that it replaces.
std::unique_ptr<Output> open_output(const std::string& path, const Control* control = nullptr);

/// The place of one part's bytes in an output. In a file, the serial step only reserves the space,
/// and threads fill it afterwards. A pipe has to take the bytes in the serial step.
class Placement {
 public:
  explicit Placement(Output& output) : output_(output) {}

  /// For `Part::commit`. `bytes` must last until `fill`. Returns their offset.
  std::uint64_t claim(std::string_view bytes) { return claim(std::span(&bytes, 1)); }
  std::uint64_t claim(std::span<const std::string_view> pieces);

  /// For `Part::store`.
  void fill() { output_.write_at(offset_, std::exchange(pending_, {})); }

 private:
  Output& output_;
  std::uint64_t offset_ = 0;
  std::vector<std::string_view> pending_;
};

/// Gives `file` the owner, group and mode of the one that it replaces, as far as that is allowed.
void copy_permissions(const struct stat& old, const Descriptor& file);

/// Writes all of `pieces` to `file`, which errors call `path`.
void write_fully(const Descriptor& file, std::uint64_t offset,
                 std::span<const std::string_view> pieces, const std::string& path);

/// Throws the error for a system call that failed with `code` while writing `path`.
[[noreturn]] void fail_to_write(const std::string& path, int code);

/// A hidden name in the folder of `path` that nobody else will choose.
std::string hidden_sibling(const std::string& path);

}  // namespace cleave
