// `join_ranges` of row_store.h.
#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/buffer_builder.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <utility>

#include "core/arrow_check.h"
#include "write/partition/row_store.h"

namespace cleave::partition {
namespace {

class ColumnJoiner {
 public:
  ColumnJoiner(std::span<const RowRange> ranges, int column, std::int64_t rows)
      : ranges_(ranges), column_(column), rows_(rows) {}

  [[nodiscard]] std::shared_ptr<arrow::ArrayData> join() const {
    const std::shared_ptr<arrow::DataType>& type = array_of(ranges_[0]).type;
    if (arrow::is_binary_like(type->id())) return with_validity(texts<std::int32_t>());
    if (arrow::is_large_binary_like(type->id())) return with_validity(texts<std::int64_t>());
    if (type->id() == arrow::Type::BOOL) return with_validity({bits(1)});
    if (arrow::is_primitive(type->id()) || arrow::is_decimal(type->id())) {
      return with_validity({fixed_width(type->byte_width())});
    }
    arrow::ArrayVector slices;
    for (const RowRange& range : ranges_) {
      slices.push_back(range.batch->column(column_)->Slice(range.start, range.rows));
    }
    return unwrap(arrow::Concatenate(slices))->data();
  }

 private:
  [[nodiscard]] const arrow::ArrayData& array_of(const RowRange& range) const {
    return *range.batch->column_data()[column_];
  }

  [[nodiscard]] std::shared_ptr<arrow::ArrayData> with_validity(arrow::BufferVector buffers) const {
    const bool has_nulls = std::ranges::any_of(
        ranges_, [&](const RowRange& range) { return array_of(range).GetNullCount() > 0; });
    buffers.insert(buffers.begin(), has_nulls ? bits(0) : nullptr);
    return arrow::ArrayData::Make(array_of(ranges_[0]).type, rows_, std::move(buffers));
  }

  [[nodiscard]] std::shared_ptr<arrow::Buffer> bits(int buffer) const {
    arrow::TypedBufferBuilder<bool> joined;
    check(joined.Reserve(rows_));
    for (const RowRange& range : ranges_) {
      const arrow::ArrayData& array = array_of(range);
      if (array.buffers[buffer]) {
        joined.UnsafeAppend(array.buffers[buffer]->data(), array.offset + range.start, range.rows);
      } else {
        joined.UnsafeAppend(range.rows, true);
      }
    }
    return unwrap(joined.Finish(false));
  }

  [[nodiscard]] std::shared_ptr<arrow::Buffer> fixed_width(std::int64_t width) const {
    arrow::BufferBuilder joined;
    check(joined.Reserve(rows_ * width));
    for (const RowRange& range : ranges_) {
      const arrow::ArrayData& array = array_of(range);
      joined.UnsafeAppend(array.GetValues<char>(1, (array.offset + range.start) * width),
                          range.rows * width);
    }
    return unwrap(joined.Finish(false));
  }

  template <typename Offset>
  [[nodiscard]] arrow::BufferVector texts() const {
    arrow::TypedBufferBuilder<Offset> ends;
    check(ends.Reserve(rows_ + 1));
    Offset size = 0;
    ends.UnsafeAppend(size);
    for (const RowRange& range : ranges_) {
      const Offset* const offsets = array_of(range).GetValues<Offset>(1) + range.start;
      for (std::int64_t row = 0; row < range.rows; ++row) {
        ends.UnsafeAppend(size += offsets[row + 1] - offsets[row]);
      }
    }
    arrow::BufferBuilder content;
    check(content.Reserve(size));
    for (const RowRange& range : ranges_) {
      const Offset* const offsets = array_of(range).GetValues<Offset>(1) + range.start;
      if (offsets[range.rows] == offsets[0]) continue;
      content.UnsafeAppend(array_of(range).template GetValues<char>(2, offsets[0]),
                           offsets[range.rows] - offsets[0]);
    }
    return {unwrap(ends.Finish(false)), unwrap(content.Finish(false))};
  }

  std::span<const RowRange> ranges_;
  int column_;
  std::int64_t rows_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatch> join_ranges(std::span<const RowRange> ranges) {
  const arrow::RecordBatch& first = *ranges[0].batch;
  if (ranges.size() == 1) return first.Slice(ranges[0].start, ranges[0].rows);
  std::int64_t rows = 0;
  for (const RowRange& range : ranges) rows += range.rows;
  arrow::ArrayDataVector columns;
  columns.reserve(first.num_columns());
  for (int column = 0; column < first.num_columns(); ++column) {
    columns.push_back(ColumnJoiner(ranges, column, rows).join());
  }
  return arrow::RecordBatch::Make(first.schema(), rows, std::move(columns));
}

}  // namespace cleave::partition
