#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/control.h"

namespace cleave {

struct OpenOptions {
  std::string encoding;  ///< Empty: UTF-8, or what a byte order mark says.
  bool binary = false;   ///< Decompress, but do not decode.
  /// False promises that this is the last pass, so a pipe need not be spooled any further.
  bool may_reopen = true;
  const Control* control = nullptr;  ///< Cancels a wait for a pipe or a server.
};

/// A range of the input, decompressed but not decoded.
struct SourceBytes {
  std::uint64_t offset = 0;
  std::string bytes;
};

/// One pass over an input as UTF-8, without its byte order mark. Any thread may call any method.
///
/// UTF-8 input is not validated here. In another encoding, each byte that cannot be decoded
/// becomes 0xFF. Either way the reader finds the fault as invalid UTF-8, in one record.
class Text {
 public:
  virtual ~Text() = default;

  /// Fills `out` from `offset`, and returns less than its size only at the end of the text. Throws
  /// if a stream is cut short or damaged, or a file has shrunk.
  ///
  /// Text that is not `seekable` is produced on demand by the threads that ask for it, and is kept
  /// until `release`.
  virtual std::size_t read_at(std::uint64_t offset, std::span<char> out) = 0;

  /// Whether any offset is cheap to read: true of an uncompressed UTF-8 file.
  [[nodiscard]] virtual bool seekable() const = 0;

  /// Known from the start if `seekable`, and otherwise once a read has met the end.
  [[nodiscard]] virtual std::optional<std::uint64_t> size() const = 0;

  /// Promises that no text before `offset` will be read again, so its memory can be reused.
  virtual void release(std::uint64_t offset) = 0;

  /// The exact bytes that the text from `begin` to `end` came from. Cheap when calls ascend.
  virtual SourceBytes source_of(std::uint64_t begin, std::uint64_t end) = 0;

  /// Roughly how many stored bytes the text before `offset` came from. For showing progress.
  [[nodiscard]] virtual std::uint64_t stored_bytes_before(std::uint64_t offset) const = 0;

  [[nodiscard]] virtual std::string encoding() const = 0;     ///< "UTF-8", "UTF-16LE", "gbk"
  [[nodiscard]] virtual std::string compression() const = 0;  ///< "gzip", or empty for none
  [[nodiscard]] virtual bool has_byte_order_mark() const = 0;
};

}  // namespace cleave
