#include "write/columnar/group_size.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "write/columnar/values.h"

namespace cleave::columnar {

// Each column of each group has its own dictionary, which needs about 100,000 rows to save space.
// So a wide table gets larger groups, and a text column counts three times.
SinkNeeds needs_of(const Output& output, const arrow::Schema& schema, std::size_t largest_part) {
  const std::size_t columns = schema.num_fields();
  const std::size_t texts = std::ranges::count_if(
      schema.fields(), [](const auto& field) { return is_text(*field->type()); });
  constexpr std::size_t kSmallestPart = 32 << 20;
  constexpr std::size_t kPartBytesPerColumn = 512 << 10;
  constexpr std::size_t kStateOfAColumn = 24 << 10;  // Its page and dictionary take room too.
  const std::size_t room = largest_part - std::min(largest_part, columns * kStateOfAColumn);
  return {.part_bytes =
              std::max(std::min((columns + 2 * texts) * kPartBytesPerColumn, room), kSmallestPart),
          .batch_bytes = std::clamp<std::size_t>(columns << 10, 512 << 10, 2 << 20),
          .can_restart = output.seekable(),
          .packs_nulls = true};
}

// Snappy and LZ4 look back only 64 KB, so they gain nothing from pages that outgrow the cache.
std::size_t page_bytes_for(std::size_t columns, arrow::Compression::type codec) {
  const std::size_t largest = codec == arrow::Compression::ZSTD ? 1 << 20 : 128 << 10;
  return std::clamp<std::size_t>(128 * largest / (columns + 1), 8 << 10, largest);
}

// Batches usually have the size that was asked for, so one batch's rows scale up to the part's.
// Many small files give smaller batches; the estimate then assumes that every field is long.
void RowEstimate::add(const arrow::RecordBatch& batch) {
  constexpr double kLongFieldBytes = 32;
  const auto part_bytes = static_cast<double>(needs_.part_bytes);
  const double batches = part_bytes / static_cast<double>(needs_.batch_bytes);
  rows_ += batch.num_rows();
  expected_ = std::max({expected_, batches * static_cast<double>(batch.num_rows()),
                        part_bytes / (kLongFieldBytes * (batch.num_columns() + 1)),
                        static_cast<double>(rows_)});
}

}  // namespace cleave::columnar
