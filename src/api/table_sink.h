#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "core/sink.h"

namespace cleave {

/// A sink that hands its batches on as they are.
class BatchSink : public Sink {
 public:
  [[nodiscard]] SinkNeeds needs() const override;
  [[nodiscard]] std::unique_ptr<Part> new_part() final;
  void finish() final {}

  /// Takes each batch that has rows, in order and from one thread at a time.
  virtual void take(std::shared_ptr<arrow::RecordBatch> batch) = 0;
};

/// Keeps all rows in memory.
class TableSink final : public BatchSink {
 public:
  void start(const std::shared_ptr<arrow::Schema>& schema) override;
  void take(std::shared_ptr<arrow::RecordBatch> batch) override;

  [[nodiscard]] std::shared_ptr<arrow::Table> table() const;

 private:
  std::shared_ptr<arrow::Schema> schema_;
  arrow::RecordBatchVector batches_;
};

}  // namespace cleave
