#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace cleave {

/// A reused buffer of text that vector loads and stores may overrun on both sides. Values that
/// differ from their text go into scratch space behind it, so one offset can address either.
class PaddedText {
 public:
  static constexpr std::size_t kPadding = 192;

  PaddedText() { reserve(0); }

  /// Room for `size` bytes of new text. The old text and the scratch space are forgotten.
  std::span<char> overwrite(std::size_t size) {
    used_ = 0;
    reserve(size);
    shorten(size);
    return {data(), size};
  }

  void shorten(std::size_t size) { used_ = kept_ = size_ = size; }

  [[nodiscard]] char* data() const { return bytes_.get() + kPadding; }
  [[nodiscard]] std::string_view text() const { return {data(), size_}; }

  void clear_scratch() { used_ = kept_; }

  /// Protects the present content of the scratch space from `clear_scratch`.
  void keep_scratch() { kept_ = used_; }

  /// Claims `size` bytes of scratch space and returns their offset. This may move `data()`.
  std::uint32_t claim(std::size_t size) {
    reserve(used_ + size);
    used_ += size;
    return static_cast<std::uint32_t>(used_ - size);
  }

  /// Copies `value`, which must not lie in this buffer, to scratch space and returns its offset.
  std::uint32_t stash(std::string_view value) {
    const std::uint32_t offset = claim(value.size());
    std::ranges::copy(value, data() + offset);
    return offset;
  }

  [[nodiscard]] bool contains(std::string_view value) const {
    return std::less_equal<>()(data(), value.data()) &&
           std::less_equal<>()(value.data(), data() + used_);
  }

 private:
  void reserve(std::size_t size) {
    if (bytes_ && size <= capacity_) return;
    capacity_ = used_ == 0 ? size : size + size / 2;
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_ + 2 * kPadding);
    if (bytes_) std::memcpy(larger.get() + kPadding, data(), used_);
    bytes_ = std::move(larger);
  }

  std::unique_ptr<char[]> bytes_;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  std::size_t kept_ = 0;
  std::size_t used_ = 0;
};

}  // namespace cleave
