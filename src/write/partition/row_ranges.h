#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>

namespace cleave::partition {

/// Consecutive rows of one partition.
struct RowRange {
  const arrow::RecordBatch* batch = nullptr;  ///< Null once spilled.
  std::int64_t start = 0;                     ///< A row of `batch`, or an offset in the spill file.
  std::int64_t rows = 0;
  std::int64_t bytes = 0;
};

/// Copies `ranges`, which must be in memory, into one batch. With thousands of partitions a range
/// has about a dozen rows, and making an Arrow slice of each would cost far more than the copy.
std::shared_ptr<arrow::RecordBatch> join_ranges(std::span<const RowRange> ranges);

}  // namespace cleave::partition
