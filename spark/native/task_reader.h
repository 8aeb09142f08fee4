#pragma once

#include <arrow/c/abi.h>

#include <memory>
#include <string>
#include <vector>

#include "cleave/cleave.h"
#include "native/source.h"

namespace cleave::spark {

/// Reads one split for one task.
class TaskReader {
 public:
  /// `columns` index the `width` columns of the plan. A greater index means the corrupt column.
  TaskReader(const Request& request, std::string split, std::vector<int> columns, int width);
  TaskReader(const TaskReader&) = delete;
  TaskReader& operator=(const TaskReader&) = delete;
  ~TaskReader();

  /// The next batch, which lasts until the next call, or null at the end.
  const ArrowArray* next();

  /// Which of the split's files all rows of the last batch come from.
  [[nodiscard]] int file() const { return file_; }

  /// Zero until the end.
  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  [[nodiscard]] std::shared_ptr<arrow::RecordBatch> arrange(const arrow::RecordBatch& batch) const;
  void release();

  const SourceJob source_;
  const std::vector<int> columns_;
  const int width_;
  std::shared_ptr<Scan> scan_;
  ArrowArray current_{};
  int file_ = 0;
  Counts counts_;
};

}  // namespace cleave::spark
