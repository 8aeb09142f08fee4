#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace cleave {

/// An Arrow buffer under construction, which kernels write into directly.
class GrowingBuffer {
 public:
  GrowingBuffer();
  ~GrowingBuffer();

  /// Makes room for `count` values and `slack` more bytes, and returns the first value. `growth` is
  /// the expected ratio of the final size to this one, so that one allocation is usually enough.
  template <typename Value>
  Value* reserve(std::size_t count, std::size_t slack, double growth) {
    const std::size_t bytes = count * sizeof(Value);
    if (bytes + slack > capacity_) grow(bytes, slack, growth);
    used_ = bytes;
    return as<Value>();
  }

  template <typename Value>
  [[nodiscard]] Value* as() const {
    return reinterpret_cast<Value*>(data_);
  }

  /// Hands over the first `bytes`, and starts afresh.
  std::shared_ptr<arrow::Buffer> finish(std::size_t bytes);

 private:
  void grow(std::size_t bytes, std::size_t slack, double growth);

  std::unique_ptr<arrow::Buffer> buffer_;
  std::uint8_t* data_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
};

/// A bitmap under construction.
class GrowingBits {
 public:
  /// Writes the first `count` bits of `words` at bit `at`, and forgets all after them.
  void write(std::size_t at, const std::uint64_t* words, std::size_t count, double growth);

  [[nodiscard]] std::size_t count_ones(std::size_t count) const;
  std::shared_ptr<arrow::Buffer> finish(std::size_t count) {
    return bytes_.finish((count + 7) / 8);
  }

 private:
  GrowingBuffer bytes_;
};

}  // namespace cleave
