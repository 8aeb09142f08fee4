#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace cleave {

/// A stretch of the input after decompression but before decoding.
struct SourceBytes {
  std::uint64_t offset = 0;
  std::string bytes;
};

/// One pass over an input as UTF-8, without its byte order mark. Any thread may call any method.
///
/// UTF-8 input is handed on unchecked. In another encoding, each byte that cannot be decoded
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

  /// Promises that nothing before `offset` will be asked for again.
  virtual void release(std::uint64_t offset) = 0;

  /// The exact bytes that the text from `begin` to `end` came from. Cheap when calls ascend.
  virtual SourceBytes source_of(std::uint64_t begin, std::uint64_t end) = 0;

  /// About how many stored bytes make the text before `offset`, for showing progress.
  [[nodiscard]] virtual std::uint64_t stored_bytes_before(std::uint64_t offset) const = 0;

  [[nodiscard]] virtual std::string encoding() const = 0;     ///< "UTF-8", "UTF-16LE", "gbk"
  [[nodiscard]] virtual std::string compression() const = 0;  ///< "gzip", or empty for none
  [[nodiscard]] virtual bool has_byte_order_mark() const = 0;
};

}  // namespace cleave
