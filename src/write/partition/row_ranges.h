#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>

namespace cleave::partition {

/// Consecutive rows of one partition.
struct Piece {
  const arrow::RecordBatch* batch = nullptr;  ///< Null once spilled.
  std::int64_t start = 0;                     ///< A row of `batch`, or an offset in the spill file.
  std::int64_t rows = 0;
  std::int64_t bytes = 0;
};

/// The rows of one or more `pieces`, which are in memory, as one batch. With thousands of
/// partitions a piece has a dozen rows, and making Arrow slices of them would cost far more than
/// copying.
std::shared_ptr<arrow::RecordBatch> join_pieces(std::span<const Piece> pieces);

}  // namespace cleave::partition
