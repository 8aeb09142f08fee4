#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "write/columnar/group_size.h"
#include "write/parquet/chunk.h"

namespace cleave::columnar::parquet_format {

/// Encodes one column of one row group, a page at a time.
class ColumnWriter {
 public:
  virtual ~ColumnWriter() = default;
  virtual void append(const arrow::ArrayData& array) = 0;

  /// Adds a chunk for each leaf.
  virtual void finish(std::vector<Chunk>& chunks) = 0;
};

/// Parquet's levels for some records, at one depth of a nested column. There is an entry for each
/// value at that depth, and one for each null or empty array above it.
struct Levels {
  struct Range {
    std::size_t first = 0;
    std::size_t count = 0;
  };

  std::size_t records = 0;
  std::vector<Range> ranges;               ///< The array's rows for entries that reach here.
  std::vector<std::uint32_t> definitions;  ///< How many levels of each entry are present.
  std::vector<std::uint32_t> repetitions;  ///< The depth at which it repeats, if in an array.
  std::uint32_t most_definition = 0;
  std::uint32_t most_repetition = 0;
};

/// Encodes a flat column, or by `append_leaf` one leaf of a nested one.
class LeafWriter : public ColumnWriter {
 public:
  virtual void append_leaf(const arrow::ArrayData& array, const Levels& levels) = 0;
};

/// Whether `type` is a struct, array or map whose leaves all have a writer.
bool has_nested_writer(const arrow::DataType& type);

[[noreturn]] void refuse_nulls_in(const arrow::Field& field);

/// Whether there is a writer for this type. Arrow writes the others.
bool has_column_writer(const arrow::DataType& type);

/// `field` and `context` must outlast the writer.
std::unique_ptr<ColumnWriter> make_column_writer(const arrow::Field& field, GroupContext& context);
std::unique_ptr<LeafWriter> make_leaf_writer(const arrow::Field& field, GroupContext& context);

}  // namespace cleave::columnar::parquet_format
