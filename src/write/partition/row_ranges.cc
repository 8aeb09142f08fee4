#include "write/partition/row_ranges.h"

#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/buffer_builder.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <utility>

#include "core/arrow_check.h"

namespace cleave::partition {
namespace {

class ColumnJoiner {
 public:
  ColumnJoiner(std::span<const Piece> pieces, int column, std::int64_t rows)
      : pieces_(pieces), column_(column), rows_(rows) {}

  [[nodiscard]] std::shared_ptr<arrow::ArrayData> join() const {
    const std::shared_ptr<arrow::DataType>& type = array_of(pieces_[0]).type;
    if (arrow::is_binary_like(type->id())) return with_validity(texts<std::int32_t>());
    if (arrow::is_large_binary_like(type->id())) return with_validity(texts<std::int64_t>());
    if (type->id() == arrow::Type::BOOL) return with_validity({bits(1)});
    if (arrow::is_primitive(type->id()) || arrow::is_decimal(type->id())) {
      return with_validity({fixed_width(type->byte_width())});
    }
    arrow::ArrayVector slices;
    for (const Piece& piece : pieces_) {
      slices.push_back(piece.batch->column(column_)->Slice(piece.start, piece.rows));
    }
    return unwrap(arrow::Concatenate(slices))->data();
  }

 private:
  [[nodiscard]] const arrow::ArrayData& array_of(const Piece& piece) const {
    return *piece.batch->column_data()[column_];
  }

  [[nodiscard]] std::shared_ptr<arrow::ArrayData> with_validity(arrow::BufferVector buffers) const {
    const bool has_nulls = std::ranges::any_of(
        pieces_, [&](const Piece& piece) { return array_of(piece).GetNullCount() > 0; });
    buffers.insert(buffers.begin(), has_nulls ? bits(0) : nullptr);
    return arrow::ArrayData::Make(array_of(pieces_[0]).type, rows_, std::move(buffers));
  }

  [[nodiscard]] std::shared_ptr<arrow::Buffer> bits(int buffer) const {
    arrow::TypedBufferBuilder<bool> joined;
    check(joined.Reserve(rows_));
    for (const Piece& piece : pieces_) {
      const arrow::ArrayData& array = array_of(piece);
      if (array.buffers[buffer]) {
        joined.UnsafeAppend(array.buffers[buffer]->data(), array.offset + piece.start, piece.rows);
      } else {
        joined.UnsafeAppend(piece.rows, true);
      }
    }
    return unwrap(joined.Finish(false));
  }

  [[nodiscard]] std::shared_ptr<arrow::Buffer> fixed_width(std::int64_t width) const {
    arrow::BufferBuilder joined;
    check(joined.Reserve(rows_ * width));
    for (const Piece& piece : pieces_) {
      const arrow::ArrayData& array = array_of(piece);
      joined.UnsafeAppend(array.GetValues<char>(1, (array.offset + piece.start) * width),
                          piece.rows * width);
    }
    return unwrap(joined.Finish(false));
  }

  template <typename Offset>
  [[nodiscard]] arrow::BufferVector texts() const {
    arrow::TypedBufferBuilder<Offset> ends;
    check(ends.Reserve(rows_ + 1));
    Offset size = 0;
    ends.UnsafeAppend(size);
    for (const Piece& piece : pieces_) {
      const Offset* const offsets = array_of(piece).GetValues<Offset>(1) + piece.start;
      for (std::int64_t row = 0; row < piece.rows; ++row) {
        ends.UnsafeAppend(size += offsets[row + 1] - offsets[row]);
      }
    }
    arrow::BufferBuilder content;
    check(content.Reserve(size));
    for (const Piece& piece : pieces_) {
      const Offset* const offsets = array_of(piece).GetValues<Offset>(1) + piece.start;
      if (offsets[piece.rows] == offsets[0]) continue;
      content.UnsafeAppend(array_of(piece).template GetValues<char>(2, offsets[0]),
                           offsets[piece.rows] - offsets[0]);
    }
    return {unwrap(ends.Finish(false)), unwrap(content.Finish(false))};
  }

  std::span<const Piece> pieces_;
  int column_;
  std::int64_t rows_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatch> join_pieces(std::span<const Piece> pieces) {
  const arrow::RecordBatch& first = *pieces[0].batch;
  if (pieces.size() == 1) return first.Slice(pieces[0].start, pieces[0].rows);
  std::int64_t rows = 0;
  for (const Piece& piece : pieces) rows += piece.rows;
  arrow::ArrayDataVector columns;
  columns.reserve(first.num_columns());
  for (int column = 0; column < first.num_columns(); ++column) {
    columns.push_back(ColumnJoiner(pieces, column, rows).join());
  }
  return arrow::RecordBatch::Make(first.schema(), rows, std::move(columns));
}

}  // namespace cleave::partition
