#pragma once

#include <arrow/type_fwd.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/descriptor.h"
#include "write/partition/row_ranges.h"

namespace cleave::partition {

/// Rows in the order of their partitions, and within each in their own.
struct SortedRows {
  std::shared_ptr<arrow::RecordBatch> batch;
  std::vector<std::uint32_t> ends;  ///< For each partition, the row after its last.
  std::uint64_t bytes = 0;
};

/// `numbers` has the partition of each row of `batches`.
SortedRows sort_rows(const arrow::RecordBatchVector& batches,
                     std::span<const std::uint32_t> numbers);

/// Keeps all rows until the last has come, so that each partition's file can then be written in
/// one go. What exceeds the memory goes to a nameless file.
class Shelf {
 public:
  /// As many rows as fit in memory at once.
  struct Load {
    arrow::RecordBatchVector batches;
    std::vector<std::vector<Piece>> pieces;  ///< For each partition.
    std::uint64_t bytes = 0;
  };

  /// The file is made beside `neighbour`, since the usual temporary folder may itself be memory.
  Shelf(std::shared_ptr<arrow::Schema> schema, std::uint64_t memory, std::string neighbour);

  /// Takes rows in their order. Returns a load that has become full, for the caller to `spill`.
  [[nodiscard]] Load* add(SortedRows rows);

  /// May run beside `add`.
  void spill(Load& load, unsigned threads);

  /// These two require that all rows were added and spilled.
  [[nodiscard]] std::uint64_t bytes_of(std::uint32_t partition) const;
  [[nodiscard]] std::unique_ptr<arrow::RecordBatchReader> rows_of(std::uint32_t partition) const;

 private:
  class Reader;

  [[nodiscard]] std::vector<Piece> pieces_of(std::uint32_t partition) const;
  /// Takes about a batch of rows off the front of `pieces`.
  [[nodiscard]] std::shared_ptr<arrow::RecordBatch> take_batch(
      std::span<const Piece>& pieces) const;
  [[nodiscard]] std::shared_ptr<arrow::RecordBatch> read_back(const Piece& piece) const;
  [[nodiscard]] std::vector<Piece> write_out(std::span<const Piece> pieces);

  const std::shared_ptr<arrow::Schema> schema_;
  const std::uint64_t memory_;
  const std::string neighbour_;
  std::deque<Load> loads_;
  Descriptor file_;
  std::atomic<std::int64_t> file_size_ = 0;
};

}  // namespace cleave::partition
