#include "write/columnar/group_size.h"

#include <arrow/record_batch.h>

#include <algorithm>

namespace cleave::columnar {

// A wide table gets larger groups, since each column of each group has its own dictionary and
// its own entry in the footer.
SinkNeeds needs_of(const Output& output, std::size_t columns) {
  return {.part_bytes = std::clamp<std::size_t>(columns << 18, 32 << 20, 64 << 20),
          .batch_bytes = std::clamp<std::size_t>(columns << 10, 512 << 10, 2 << 20),
          .can_restart = output.seekable()};
}

// Snappy and LZ4 look back only 64 KB, so they gain nothing from pages that outgrow the cache.
std::size_t page_bytes_for(std::size_t columns, arrow::Compression::type codec) {
  const std::size_t largest = codec == arrow::Compression::ZSTD ? 1 << 20 : 128 << 10;
  return std::clamp<std::size_t>(32 * largest / (columns + 1), 16 << 10, largest);
}

// Batches are usually of the size that was asked for. When they are smaller, as from many small
// files, the least to expect is what a long field in each column leaves room for.
void RowForecast::add(const arrow::RecordBatch& batch) {
  constexpr double kLongFieldBytes = 32;
  const auto part_bytes = static_cast<double>(needs_.part_bytes);
  const double batches = part_bytes / static_cast<double>(needs_.batch_bytes);
  rows_ += batch.num_rows();
  expected_ = std::max({expected_, batches * static_cast<double>(batch.num_rows()),
                        part_bytes / (kLongFieldBytes * (batch.num_columns() + 1)),
                        static_cast<double>(rows_)});
}

}  // namespace cleave::columnar
