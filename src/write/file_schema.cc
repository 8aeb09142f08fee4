#include "write/file_schema.h"

#include <arrow/adapters/orc/adapter.h>
#include <arrow/type.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "types/types.h"

namespace cleave {

std::shared_ptr<arrow::Schema> read_file_schema(
    const std::shared_ptr<arrow::io::RandomAccessFile>& file, std::string_view format) {
  if (format == "orc") {
    const auto reader =
        arrow::adapters::orc::ORCFileReader::Open(file, arrow::default_memory_pool());
    return reader.ok() ? (*reader)->ReadSchema().ValueOr(nullptr) : nullptr;
  }
  parquet::ArrowReaderProperties properties;
  properties.set_coerce_int96_timestamp_unit(kInt96Unit);
  std::shared_ptr<arrow::Schema> schema;
  try {
    const auto footer = parquet::ReadMetaData(file);
    if (!parquet::arrow::FromParquetSchema(footer->schema(), properties, &schema).ok()) return {};
  } catch (const parquet::ParquetException&) {
    return nullptr;
  }
  const auto mark_int96 = [](const TypePointer& type) {
    const bool is_int96 = static_cast<const arrow::TimestampType&>(*type).unit() == kInt96Unit;
    return is_int96 ? arrow::timestamp(kInt96Unit, "UTC") : type;
  };
  return arrow::schema(
      replace_kind(arrow::struct_(schema->fields()), ColumnKind::kTimestamp, mark_int96)->fields());
}

}  // namespace cleave
