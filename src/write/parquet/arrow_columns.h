#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>
#include <parquet/type_fwd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "write/parquet/chunk.h"

namespace cleave::columnar::parquet_format {

/// Has Arrow encode the nested and rare columns of a row group. It writes them as a file in memory,
/// from which the chunks are then taken.
class ArrowColumns {
 public:
  ArrowColumns(std::shared_ptr<arrow::Schema> schema,
               std::shared_ptr<parquet::WriterProperties> properties,
               std::shared_ptr<parquet::ArrowWriterProperties> arrow_properties);
  ~ArrowColumns();

  void append(std::int64_t rows, arrow::ArrayDataVector columns);

  /// One chunk for each leaf of the schema.
  [[nodiscard]] std::vector<Chunk> finish();

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::io::BufferOutputStream> file_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace cleave::columnar::parquet_format
