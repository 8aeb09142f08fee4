#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "core/varint.h"

namespace cleave::columnar {

/// Loads and stores may run this far past the end of a buffer.
inline constexpr std::size_t kSlackBytes = 64;

/// These use Arrow's pool, which hands freed memory out again instead of faulting in new pages.
void* allocate(std::size_t bytes);
void release(void* memory, std::size_t bytes) noexcept;

template <typename T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

/// A vector of plain values that does not initialise them, and has slack at its end.
template <typename T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) release(data_, capacity_ * sizeof(T) + kSlackBytes);
  }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T& operator[](std::size_t at) { return data_[at]; }
  const T& operator[](std::size_t at) const { return data_[at]; }
  [[nodiscard]] std::string_view view() const {
    return {reinterpret_cast<const char*>(data_), size_ * sizeof(T)};
  }

  /// Where up to `count` more values can be written. `end_at` then says how many were.
  T* room(std::size_t count) {
    if (size_ + count > capacity_ || data_ == nullptr) [[unlikely]] {
      grow(size_ + count);
    }
    return data_ + size_;
  }
  void end_at(const T* end) { size_ = end - data_; }

  /// Adds `count` values for the caller to fill in.
  T* extend(std::size_t count) {
    T* const first = room(count);
    size_ += count;
    return first;
  }

  void push(T value) { *extend(1) = value; }
  void append(std::span<const T> values) {
    if (!values.empty()) std::memcpy(extend(values.size()), values.data(), values.size_bytes());
  }
  void truncate(std::size_t size) { size_ = size; }
  void clear() { size_ = 0; }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  [[gnu::noinline]] void grow(std::size_t least) {
    Buffer larger;
    const std::size_t capacity = std::max(least, 2 * capacity_);
    larger.data_ = static_cast<T*>(allocate(capacity * sizeof(T) + kSlackBytes));
    larger.capacity_ = capacity;
    larger.size_ = size_;
    if (size_ > 0) std::memcpy(larger.data_, data_, size_ * sizeof(T));
    swap(larger);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

using Bytes = Buffer<char>;

inline void put_varint(Bytes& out, std::uint64_t value) {
  out.end_at(write_varint(out.room(10), value));
}

/// Maps 0, -1, 1, -2 ... to 0, 1, 2, 3 ...
constexpr std::uint64_t zigzag(std::int64_t value) {
  return (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
}

}  // namespace cleave::columnar
