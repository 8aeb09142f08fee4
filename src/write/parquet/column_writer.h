#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "write/columnar/group_size.h"
#include "write/parquet/chunk.h"

namespace cleave::columnar::parquet_format {

/// Encodes one flat column of one row group, a page at a time.
class ColumnWriter {
 public:
  virtual ~ColumnWriter() = default;
  virtual void append(const arrow::ArrayData& array) = 0;
  [[nodiscard]] virtual Chunk finish() = 0;
};

/// Whether there is a writer for this type. Arrow writes the others.
bool has_column_writer(const arrow::DataType& type);

/// `field` and `context` must outlast the writer.
std::unique_ptr<ColumnWriter> make_column_writer(const arrow::Field& field, GroupContext& context);

}  // namespace cleave::columnar::parquet_format
