#pragma once

#include <arrow/io/memory.h>
#include <parquet/arrow/writer.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "write/parquet/footer.h"

namespace cleave::columnar::parquet_format {

/// Has Arrow's writer encode the columns that ours cannot. It writes them to a file in memory, from
/// which the column chunks are then copied.
class ArrowColumns {
 public:
  ArrowColumns(std::shared_ptr<arrow::Schema> schema, const Footer& footer);

  void append(std::int64_t rows, arrow::ArrayDataVector columns);

  /// One chunk for each leaf of the schema.
  [[nodiscard]] std::vector<Chunk> finish();

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::io::BufferOutputStream> file_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace cleave::columnar::parquet_format
