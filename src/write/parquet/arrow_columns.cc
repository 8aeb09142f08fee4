#include "write/parquet/arrow_columns.h"

#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>

#include "core/arrow_check.h"

namespace cleave::columnar::parquet_format {
namespace {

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
  return chunk;
}

}  // namespace

ArrowColumns::ArrowColumns(std::shared_ptr<arrow::Schema> schema,
                           std::shared_ptr<parquet::WriterProperties> properties)
    : schema_(std::move(schema)),
      file_(unwrap(arrow::io::BufferOutputStream::Create())),
      writer_(unwrap(parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(), file_,
                                                      std::move(properties)))) {}

ArrowColumns::~ArrowColumns() = default;

void ArrowColumns::append(std::int64_t rows, arrow::ArrayDataVector columns) {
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
