// How large row groups and stripes are, and how much of a column is encoded at once.
#pragma once

#include <arrow/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include <cstddef>

#include "core/sink.h"
#include "io/storage/output.h"
#include "write/columnar/compressor.h"

namespace cleave::columnar {

SinkNeeds needs_of(const Output& output, const arrow::Schema& schema, std::size_t largest_part);

/// How many bytes of values a column gathers before it encodes them.
std::size_t page_bytes_for(std::size_t columns, arrow::Compression::type codec);

/// Estimates how many rows a part will get, which decides whether a dictionary saves space.
class RowEstimate {
 public:
  explicit RowEstimate(const SinkNeeds& needs) : needs_(needs) {}

  void add(const arrow::RecordBatch& batch);

  /// No more rows will come.
  void close() { expected_ = static_cast<double>(rows_); }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] double expected() const { return expected_; }

 private:
  SinkNeeds needs_;
  std::size_t rows_ = 0;
  double expected_ = 0;
};

/// What the columns of one row group or stripe share.
struct GroupContext {
  Compressor compressor;
  RowEstimate estimate;
  std::size_t page_bytes;
  bool is_for_old_readers;
};

}  // namespace cleave::columnar
