#pragma once

#include <arrow/type_fwd.h>
#include <parquet/metadata.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "io/storage/output.h"
#include "write/parquet/chunk.h"

namespace cleave::columnar::parquet_format {

inline constexpr std::string_view kMagic = "PAR1";

/// The description of a file, which grows by a row group at a time.
class Footer {
 public:
  /// Throws a usage error if Parquet cannot hold one of the types. With `has_int96`, timestamps
  /// take that old form.
  Footer(std::shared_ptr<arrow::Schema> schema, arrow::Compression::type codec, bool has_int96);

  const std::shared_ptr<parquet::WriterProperties> properties;
  const std::shared_ptr<parquet::ArrowWriterProperties> arrow_properties;

  /// For each column chunk of a row group, the index of its field in the schema.
  [[nodiscard]] std::span<const int> fields_of_chunks() const { return fields_of_chunks_; }

  /// `chunks` lie one after the other, from `offset` on.
  void add_row_group(std::span<const Chunk> chunks, std::int64_t rows, std::int64_t offset);

  /// Ends the file.
  void write_to(Output& output);

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<parquet::SchemaDescriptor> descriptor_;
  std::vector<int> fields_of_chunks_;
  std::unique_ptr<parquet::FileMetaDataBuilder> builder_;
  std::int16_t row_groups_ = 0;
};

}  // namespace cleave::columnar::parquet_format
