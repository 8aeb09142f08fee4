#pragma once

#include "write/parquet/column_writer.h"

namespace cleave::columnar::parquet_format {

/// Whether `type` is a struct, array or map whose leaves all have a writer.
bool has_nested_writer(const arrow::DataType& type);

std::unique_ptr<ColumnWriter> make_nested_writer(const arrow::Field& field, GroupContext& context);

}  // namespace cleave::columnar::parquet_format
