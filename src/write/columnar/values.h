// Buffers for one column's rows, copied out of their batches until there are enough to encode. As
// in Parquet and ORC, a null takes one bit and no value.
#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "write/columnar/buffer.h"

namespace cleave::columnar {

using Int128 = __int128;
using UInt128 = unsigned __int128;

/// Consecutive rows of an array.
struct Rows {
  const arrow::ArrayData& array;
  std::size_t first;
  std::size_t count;

  /// The array's validity bitmap, or null if it has no nulls.
  [[nodiscard]] const std::uint8_t* validity() const;

  /// Where `first` lies in the array's buffers.
  [[nodiscard]] std::size_t offset() const;
};

/// Which rows have a value.
class Validity {
 public:
  void append(Rows rows);
  void clear();

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t nulls() const { return nulls_; }

  /// A bit for each row, lowest first, then zeros to the end of the byte. Empty without nulls.
  [[nodiscard]] const Buffer<std::uint8_t>& bits() const { return bits_; }

 private:
  Buffer<std::uint8_t> bits_;
  std::size_t rows_ = 0;
  std::size_t nulls_ = 0;
};

/// Values of a fixed width. Booleans take a byte each.
template <typename T>
class Numbers : public Buffer<T> {
 public:
  using Value = T;

  /// Takes the values of some of `rows`, stopping soon after it holds `enough` bytes. Returns how
  /// many rows it took, which is at least one.
  std::size_t gather(Rows rows, std::size_t enough);

  [[nodiscard]] std::size_t bytes() const { return this->size() * sizeof(T); }
};

/// Strings or binary values, from any of Arrow's layouts for them.
class Texts {
 public:
  using Value = std::string_view;

  /// As `Numbers::gather`.
  std::size_t gather(Rows rows, std::size_t enough);

  void push(std::string_view text) {
    lengths_.push(static_cast<std::int32_t>(text.size()));
    std::copy_n(text.data(), text.size(), content_.extend(text.size()));
  }
  void truncate(std::size_t size);
  void clear() {
    lengths_.clear();
    content_.clear();
  }

  [[nodiscard]] std::size_t size() const { return lengths_.size(); }
  [[nodiscard]] bool empty() const { return lengths_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return content_.size() + sizeof(int) * size(); }
  [[nodiscard]] const Buffer<std::int32_t>& lengths() const { return lengths_; }
  [[nodiscard]] const Bytes& content() const { return content_; }

 private:
  template <typename Offset>
  std::size_t gather_contiguous(Rows rows, std::size_t enough);
  template <typename TextAt>
  std::size_t gather_each(Rows rows, std::size_t enough, TextAt text_at);

  Buffer<std::int32_t> lengths_;
  Bytes content_;
};

/// Whether `Texts` can gather this type.
bool is_text(const arrow::DataType& type);

}  // namespace cleave::columnar
