#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "scan/padded_text.h"

namespace cleave {

/// One column's fields in a run of rows, as offsets into a text, with quotes and escapes undone.
struct Cells {
  /// A flag in a size: the field was quoted or escaped, so it is text even if it is empty or equals
  /// a null marker. A size of 0 without this flag is null.
  static constexpr std::uint32_t kLiteral = 1U << 31;
  /// Kernels work on this many cells at once; the last group is filled with nulls.
  static constexpr std::size_t kGroup = 64;

  PaddedText* text = nullptr;
  std::size_t count = 0;
  std::vector<std::uint32_t> begins;
  std::vector<std::uint32_t> sizes;

  /// Makes room for `rows` cells, keeping the first ones, for the caller to fill.
  void resize(std::size_t rows) {
    count = rows;
    const std::size_t padded = groups() * kGroup;
    if (padded > begins.size()) {
      begins.resize(padded + padded / 2);
      sizes.resize(begins.size());
    }
    std::fill(begins.data() + rows, begins.data() + padded, 0);
    std::fill(sizes.data() + rows, sizes.data() + padded, 0);
  }

  [[nodiscard]] std::size_t groups() const { return (count + kGroup - 1) / kGroup; }
  [[nodiscard]] bool is_null(std::size_t row) const { return sizes[row] == 0; }
  [[nodiscard]] bool is_literal(std::size_t row) const { return sizes[row] >= kLiteral; }
  [[nodiscard]] std::string_view operator[](std::size_t row) const {
    return {text->data() + begins[row], sizes[row] & ~kLiteral};
  }

  /// Sets a cell to `value`, which lies in `text`.
  void set(std::size_t row, std::string_view value, bool literal = false) {
    begins[row] = static_cast<std::uint32_t>(value.data() - text->data());
    sizes[row] = static_cast<std::uint32_t>(value.size()) | (literal ? kLiteral : 0);
  }
};

}  // namespace cleave
