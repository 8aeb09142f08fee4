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

/// What some records hold at one depth of a nested column: an entry for each value, and for each
/// null or empty array on the way to it.
struct Levels {
  struct Range {
    std::size_t first = 0;
    std::size_t count = 0;
  };

  std::size_t records = 0;
  std::vector<Range> ranges;               ///< The rows of the entries that get this deep.
  std::vector<std::uint32_t> definitions;  ///< How deep each entry gets.
  std::vector<std::uint32_t> repetitions;  ///< Which array it goes on with. Empty outside arrays.
  std::uint32_t most_definition = 0;
  std::uint32_t most_repetition = 0;
};

/// Encodes a flat column, or by `append_leaf` one leaf of a nested one.
class LeafWriter : public ColumnWriter {
 public:
  virtual void append_leaf(const arrow::ArrayData& array, const Levels& levels) = 0;
};

[[noreturn]] void refuse_nulls_in(const arrow::Field& field);

/// Whether there is a writer for this type. Arrow writes the others.
bool has_column_writer(const arrow::DataType& type);

/// `field` and `context` must outlast the writer.
std::unique_ptr<ColumnWriter> make_column_writer(const arrow::Field& field, GroupContext& context);
std::unique_ptr<LeafWriter> make_leaf_writer(const arrow::Field& field, GroupContext& context);

}  // namespace cleave::columnar::parquet_format
