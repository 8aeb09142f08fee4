#include "column/builder.h"

#include <arrow/array/data.h>

namespace cleave {

void ColumnBuilder::append(const Cells& cells, double growth, std::vector<std::uint32_t>& misfits) {
  if (cells.count == 0) return;
  valid_.resize(cells.groups());
  convert({cells, kernels::measure(cells, valid_.data()), growth, valid_.data(), misfits});
  validity_.write(size_, valid_.data(), cells.count, growth);
  size_ += cells.count;
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::finish() {
  const std::size_t nulls = size_ - validity_.count_ones(size_);
  auto array = std::make_shared<arrow::ArrayData>(parser_.type, size_, nulls);
  array->buffers.reserve(3);
  array->buffers.push_back(nulls == 0 ? nullptr : validity_.finish(size_));
  finish_into(*array);
  size_ = 0;
  return array;
}

}  // namespace cleave
