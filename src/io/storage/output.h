#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"
#include "io/descriptor.h"

namespace cleave {

/// Bytes on their way to a file that appears whole or not at all. A device, a pipe and `-` are
/// written in place. Destroying an output before `finish` abandons it.
class Output {
 public:
  virtual ~Output() = default;

  /// Whether this is a regular file or /dev/null, and so can `restart` and `write_at`.
  [[nodiscard]] virtual bool seekable() const = 0;

  /// The bytes appended or reserved so far.
  [[nodiscard]] virtual std::uint64_t size() const = 0;

  virtual void append(std::string_view bytes) = 0;

  /// Skips `count` bytes, for `write_at` to fill, and returns their offset. Requires `seekable`.
  virtual std::uint64_t reserve(std::uint64_t count) = 0;

  /// Fills reserved bytes. Unlike the other methods, any thread may call this at any time.
  virtual void write_at(std::uint64_t offset, std::string_view bytes) = 0;

  /// As `write_at`, for bytes that are not together in memory.
  virtual void write_pieces_at(std::uint64_t offset, std::span<const std::string_view> pieces);

  /// Empties the output. Requires `seekable`, unless it is still empty.
  virtual void restart() = 0;

  virtual void finish() = 0;
};

/// Follows symbolic links, and gives the new file the permissions of the one that it replaces.
std::unique_ptr<Output> open_output(const std::string& path, const Control* control = nullptr);

/// The place of one part's bytes in an output. A file is only claimed in the serial step, and
/// filled afterwards; a pipe has to take the bytes at once.
class Placement {
 public:
  explicit Placement(Output& output) : output_(output) {}

  /// For `Part::commit`. `bytes` must last until `fill`. Returns their offset.
  std::uint64_t claim(std::string_view bytes);
  std::uint64_t claim(std::span<const std::string_view> pieces);

  /// For `Part::store`.
  void fill();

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
