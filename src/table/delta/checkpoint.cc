#include "table/delta/checkpoint.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/chunked_array.h>
#include <arrow/io/memory.h>
#include <parquet/arrow/reader.h>

#include "core/arrow_check.h"

namespace cleave::delta {
namespace {

Json value_at(const arrow::Array& array, std::int64_t row);

Json object_at(const arrow::StructArray& array, std::int64_t row) {
  Json object = Json::object();
  for (int at = 0; at < array.num_fields(); ++at) {
    const std::string& name = array.type()->field(at)->name();
    if (name.ends_with("_parsed") || array.field(at)->IsNull(row)) continue;
    object[name] = value_at(*array.field(at), row);
  }
  return object;
}

Json entries_at(const arrow::ListArray& array, std::int64_t row) {
  const auto* map = dynamic_cast<const arrow::MapArray*>(&array);
  Json entries = map != nullptr ? Json::object() : Json::array();
  for (std::int64_t at = array.value_offset(row); at < array.value_offset(row + 1); ++at) {
    if (map != nullptr) {
      entries[value_at(*map->keys(), at).get<std::string>()] = value_at(*map->items(), at);
    } else {
      entries.push_back(value_at(*array.values(), at));
    }
  }
  return entries;
}

Json value_at(const arrow::Array& array, std::int64_t row) {
  if (array.IsNull(row)) return nullptr;
  switch (array.type_id()) {
    case arrow::Type::BOOL:
      return static_cast<const arrow::BooleanArray&>(array).Value(row);
    case arrow::Type::INT32:
      return static_cast<const arrow::Int32Array&>(array).Value(row);
    case arrow::Type::INT64:
      return static_cast<const arrow::Int64Array&>(array).Value(row);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return static_cast<const arrow::BinaryArray&>(array).GetString(row);
    case arrow::Type::LARGE_STRING:
      return static_cast<const arrow::LargeStringArray&>(array).GetString(row);
    case arrow::Type::STRING_VIEW:
      return static_cast<const arrow::StringViewArray&>(array).GetString(row);
    case arrow::Type::STRUCT:
      return object_at(static_cast<const arrow::StructArray&>(array), row);
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return entries_at(static_cast<const arrow::ListArray&>(array), row);
    default:
      throw Error(ErrorKind::kData, "an action holds a value of type " + array.type()->ToString());
  }
}

}  // namespace

void read_checkpoint(std::string bytes, const std::function<void(const Json&)>& take) {
  const auto reader = unwrap(parquet::arrow::OpenFile(
      std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes))),
      arrow::default_memory_pool()));
  std::shared_ptr<arrow::Schema> schema;
  check(reader->GetSchema(&schema));
  for (const char* kind : {"protocol", "metaData", "txn", "remove", "add"}) {
    const int index = schema->GetFieldIndex(kind);
    if (index < 0) continue;
    std::shared_ptr<arrow::ChunkedArray> column;
    check(reader->ReadColumn(index, &column));
    for (const auto& chunk : column->chunks()) {
      for (std::int64_t row = 0; row < chunk->length(); ++row) {
        if (chunk->IsValid(row)) take({{kind, value_at(*chunk, row)}});
      }
    }
  }
}

}  // namespace cleave::delta
