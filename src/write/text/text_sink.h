#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/options.h"
#include "core/sink.h"
#include "io/storage/output.h"
#include "write/text/cells.h"

namespace cleave::text_format {

/// Rows that stay in the cache while they are formatted by column, and then joined by row.
struct RowBlock {
  std::size_t rows = 0;
  Arena arena;
  std::vector<Cell> cells;       ///< One column after another.
  std::vector<Cell> separators;  ///< See `join_rows`.

  [[nodiscard]] std::span<Cell> column(std::size_t at) { return {&cells[at * rows], rows}; }
};

/// Turns the rows of one schema into UTF-8. Immutable, so threads can share one.
class RowFormat {
 public:
  virtual ~RowFormat() = default;

  [[nodiscard]] virtual std::string header() const { return {}; }

  /// Appends `block.rows` rows from `first` on to `out`. The block comes sized but empty.
  virtual void append_rows(const arrow::RecordBatch& batch, std::int64_t first, RowBlock& block,
                           Bytes& out) const = 0;
};

using RowFormatFactory = std::function<std::unique_ptr<RowFormat>(const arrow::Schema&)>;

/// A sink that formats, encodes and compresses each part on its own.
std::unique_ptr<Sink> text_sink(std::unique_ptr<Output> output, const Options& options,
                                RowFormatFactory make_format);

}  // namespace cleave::text_format
