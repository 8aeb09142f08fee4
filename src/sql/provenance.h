#pragma once

#include <arrow/array/array_binary.h>
#include <arrow/array/array_dict.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <cstdint>
#include <string_view>

#include "core/error.h"

namespace cleave::sql {

/// How many columns `--provenance` adds. The functions below take rows that end in them.
inline constexpr int kProvenanceColumns = 2;

inline std::shared_ptr<arrow::DictionaryArray> source_files(const arrow::RecordBatch& rows) {
  return std::static_pointer_cast<arrow::DictionaryArray>(rows.column(rows.num_columns() - 2));
}

inline std::shared_ptr<arrow::Int64Array> source_lines(const arrow::RecordBatch& rows) {
  return std::static_pointer_cast<arrow::Int64Array>(rows.column(rows.num_columns() - 1));
}

inline std::string_view file_of(const arrow::DictionaryArray& files, std::int64_t row) {
  return static_cast<const arrow::StringArray&>(*files.dictionary())
      .GetView(files.GetValueIndex(row));
}

inline Place place_of(const arrow::RecordBatch& rows, std::int64_t row) {
  return {.file = std::string(file_of(*source_files(rows), row)),
          .line = static_cast<std::uint64_t>(source_lines(rows)->Value(row))};
}

}  // namespace cleave::sql
