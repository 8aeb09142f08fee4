#include "write/parquet/arrow_columns.h"

#include <arrow/array/array_base.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <parquet/metadata.h>

#include "core/arrow_check.h"

namespace cleave::columnar::parquet_format {
namespace {

void move_nulls_to_indices(std::shared_ptr<arrow::ArrayData>& array) {
  const auto values = arrow::MakeArray(std::exchange(array->dictionary, nullptr));
  arrow::ArrayVector kept{values->Slice(0, 0)};
  arrow::Int64Builder new_indices;
  for (std::int64_t at = 0, first = 0, count = 0; at < values->length(); ++at) {
    check(values->IsNull(at) ? new_indices.AppendNull() : new_indices.Append(count++));
    if (values->IsNull(at)) {
      first = at + 1;
    } else if (at + 1 == values->length() || values->IsNull(at + 1)) {
      kept.push_back(values->Slice(first, at + 1 - first));
    }
  }
  const auto type = array->type;
  array->type = static_cast<const arrow::DictionaryType&>(*type).index_type();
  const arrow::Datum indices = unwrap(arrow::compute::Take(unwrap(new_indices.Finish()), array));
  array = unwrap(arrow::compute::Cast(indices, array->type)).array()->Copy();
  array->type = type;
  array->dictionary = unwrap(arrow::Concatenate(kept))->data();
}

// Arrow's writer refuses a dictionary whose values are views, as in Polars, or include a null. It
// looks only at each leaf's type, so the parents' types need no change.
void make_dictionaries_writable(std::shared_ptr<arrow::ArrayData>& array) {
  array = array->Copy();
  for (auto& child : array->child_data) make_dictionaries_writable(child);
  if (!array->dictionary) return;
  if (const arrow::Type::type id = array->dictionary->type->id(); arrow::is_binary_view_like(id)) {
    const auto plain = id == arrow::Type::STRING_VIEW ? arrow::utf8() : arrow::binary();
    const auto& type = static_cast<const arrow::DictionaryType&>(*array->type);
    array->dictionary = unwrap(arrow::compute::Cast(array->dictionary, plain)).array();
    array->type = arrow::dictionary(type.index_type(), plain);
  }
  if (array->dictionary->GetNullCount() > 0) move_nulls_to_indices(array);
}

Chunk chunk_from(const parquet::ColumnChunkMetaData& column, std::string_view file) {
  const std::int64_t data = column.data_page_offset();
  const std::int64_t start = column.has_dictionary_page() ? column.dictionary_page_offset() : data;
  Chunk chunk;
  chunk.dictionary_page.append(file.substr(start, data - start));
  chunk.data_pages.emplace_back().append(
      file.substr(data, start + column.total_compressed_size() - data));
  chunk.values = column.num_values();
  chunk.uncompressed_bytes = column.total_uncompressed_size();
  for (const parquet::PageEncodingStats& pages : column.encoding_stats()) {
    const bool is_dictionary = pages.page_type == parquet::PageType::DICTIONARY_PAGE;
    (is_dictionary ? chunk.dictionary_encodings : chunk.data_encodings)[pages.encoding] =
        pages.count;
  }
  if (const auto statistics = column.encoded_statistics()) chunk.statistics = *statistics;
  // Arrow's bounds ignore NaN. Spark sorts NaN above all numbers, so it would skip such rows.
  if (column.type() == parquet::Type::FLOAT || column.type() == parquet::Type::DOUBLE) {
    chunk.statistics.ClearMinMax();
  }
  return chunk;
}

}  // namespace

ArrowColumns::ArrowColumns(std::shared_ptr<arrow::Schema> schema, const Footer& footer)
    : schema_(std::move(schema)),
      file_(unwrap(arrow::io::BufferOutputStream::Create())),
      writer_(
          unwrap(parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(), file_,
                                                  footer.properties, footer.arrow_properties))) {}

void ArrowColumns::append(std::int64_t rows, arrow::ArrayDataVector columns) {
  for (auto& column : columns) make_dictionaries_writable(column);
  check(writer_->WriteRecordBatch(*arrow::RecordBatch::Make(schema_, rows, std::move(columns))));
}

std::vector<Chunk> ArrowColumns::finish() {
  check(writer_->Close());
  const std::shared_ptr<arrow::Buffer> file = unwrap(file_->Finish());
  const std::shared_ptr<parquet::FileMetaData> footer = writer_->metadata();
  const std::unique_ptr<parquet::RowGroupMetaData> group = footer->RowGroup(0);
  std::vector<Chunk> chunks;
  chunks.reserve(group->num_columns());
  for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
    chunks.push_back(chunk_from(*group->ColumnChunk(leaf), std::string_view(*file)));
  }
  return chunks;
}

}  // namespace cleave::columnar::parquet_format
