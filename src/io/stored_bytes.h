#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace cleave {

/// One pass over an input's bytes, as they are stored or as a decompressor yields them.
class StoredBytes {
 public:
  virtual ~StoredBytes() = default;

  /// Reads some of `out` from `offset`, and returns how much: 0 only at the end.
  virtual std::size_t read_some(std::uint64_t offset, std::span<char> out) = 0;

  /// With a size, any thread may read at any offset. Without, calls come one at a time and each
  /// starts where the last one ended.
  [[nodiscard]] virtual std::optional<std::uint64_t> size() const = 0;

  /// How many stored bytes were consumed to reach `offset`, where the last read ended. This differs
  /// from `offset` only for a decompressor.
  [[nodiscard]] virtual std::uint64_t input_used(std::uint64_t offset) const { return offset; }

  /// Fills `out`, unless the bytes end first.
  std::size_t read(std::uint64_t offset, std::span<char> out) {
    std::size_t filled = 0;
    while (filled < out.size()) {
      const std::size_t count = read_some(offset + filled, out.subspan(filled));
      if (count == 0) break;
      filled += count;
    }
    return filled;
  }
};

}  // namespace cleave
