#include "api/table_sink.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "core/arrow_check.h"

namespace cleave {
namespace {

constexpr std::size_t kBatchBytes = 4 << 20;

class BatchPart final : public Part {
 public:
  explicit BatchPart(BatchSink& sink) : sink_(sink) {}

  void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    if (batch->num_rows() > 0) batches_.push_back(batch);
  }

  void commit() override {
    for (auto& batch : batches_) sink_.take(std::move(batch));
  }

 private:
  BatchSink& sink_;
  arrow::RecordBatchVector batches_;
};

}  // namespace

SinkNeeds BatchSink::needs() const {
  return {.part_bytes = kBatchBytes, .batch_bytes = kBatchBytes, .bytes_per_column = 16 << 10};
}

std::unique_ptr<Part> BatchSink::new_part() { return std::make_unique<BatchPart>(*this); }

void TableSink::start(const std::shared_ptr<arrow::Schema>& schema) {
  schema_ = schema;
  batches_.clear();
}

void TableSink::take(std::shared_ptr<arrow::RecordBatch> batch) {
  batches_.push_back(std::move(batch));
}

std::shared_ptr<arrow::Table> TableSink::table() const {
  return unwrap(arrow::Table::FromRecordBatches(schema_, batches_));
}

}  // namespace cleave
