#include "incidents/number_rows.h"

#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "core/arrow_check.h"
#include "core/strings.h"

namespace cleave::incidents {
namespace {

class NumberRelation final : public sql::Relation {
 public:
  NumberRelation(std::string_view names, std::size_t block_count, std::uint64_t row_estimate,
                 NumberBlocks blocks)
      : block_count_(block_count), row_estimate_(row_estimate), blocks_(std::move(blocks)) {
    for (const std::string_view name : split(names, " ")) {
      fields_.push_back(arrow::field(std::string(name), arrow::int64()));
    }
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override {
    return arrow::schema(fields_);
  }
  [[nodiscard]] std::size_t piece_count() const override { return block_count_; }
  [[nodiscard]] std::uint64_t row_estimate() const override { return row_estimate_; }

  std::shared_ptr<arrow::RecordBatch> read(std::size_t piece,
                                           const std::vector<int>& columns) override {
    const std::vector<std::int64_t> numbers = blocks_(piece);
    const std::size_t width = fields_.size();
    const std::size_t rows = numbers.size() / width;
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const int column : columns) {
      std::vector<std::int64_t> values(rows);
      for (std::size_t row = 0; row < rows; ++row) values[row] = numbers[row * width + column];
      fields.push_back(fields_[column]);
      arrays.push_back(
          std::make_shared<arrow::Int64Array>(rows, arrow::Buffer::FromVector(std::move(values))));
    }
    return arrow::RecordBatch::Make(arrow::schema(std::move(fields)),
                                    static_cast<std::int64_t>(rows), std::move(arrays));
  }

 private:
  arrow::FieldVector fields_;
  std::size_t block_count_;
  std::uint64_t row_estimate_;
  NumberBlocks blocks_;
};

}  // namespace

std::string scan_numbers(sql::Scans& scans, std::string_view names, std::size_t block_count,
                         std::uint64_t row_estimate, NumberBlocks blocks) {
  return scans.add(
      std::make_shared<NumberRelation>(names, block_count, row_estimate, std::move(blocks)));
}

NumberRows::NumberRows(sql::Connection& connection, const std::string& query)
    : statement_(connection, query),
      rows_(statement_, sql::Rows::kStreamed),
      width_(rows_.schema()->num_fields()) {}

std::span<const std::int64_t> NumberRows::next() {
  if (taken_ == numbers_.size()) {
    const auto batch = rows_.next(1);
    if (batch == nullptr) return {};
    const auto rows = static_cast<std::size_t>(batch->num_rows());
    numbers_.resize(rows * width_);
    taken_ = 0;
    for (std::size_t column = 0; column < width_; ++column) {
      const auto* values = batch->column_data(static_cast<int>(column))->GetValues<std::int64_t>(1);
      for (std::size_t row = 0; row < rows; ++row) numbers_[row * width_ + column] = values[row];
    }
  }
  return std::span(numbers_).subspan(std::exchange(taken_, taken_ + width_), width_);
}

}  // namespace cleave::incidents
