// Reads a table's data files row by row, so that a caller can tell which rows it saw.
#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/columnar/file_rows.h"
#include "io/remote/store.h"
#include "table/edit/keys.h"
#include "table/edit/row_set.h"
#include "table/model/table.h"

namespace cleave {

/// The rows from `first` up to but without `end`.
struct RowRange {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - first; }
};

/// A data file whose footer has been read. It gives the columns of its input's `Origin`.
class OpenDataFile {
 public:
  using Visit =
      std::function<void(const std::shared_ptr<arrow::RecordBatch>&, std::uint64_t first)>;

  OpenDataFile(std::shared_ptr<Input> input, std::string_view format, const Control* control);

  [[nodiscard]] std::uint64_t row_count() const { return starts().back(); }
  [[nodiscard]] std::uint64_t row_bytes() const { return rows_.row_bytes(); }
  [[nodiscard]] std::uint64_t good_start(std::uint64_t row) const { return rows_.good_start(row); }

  /// Threads may read side by side.
  void read(RowRange range, const Visit& visit) const;

  /// The row groups that may hold one of `keys`, which are the file's first columns, cut into
  /// pieces for threads.
  [[nodiscard]] std::vector<RowRange> pieces_with(const KeyRanges& keys) const;

 private:
  [[nodiscard]] const std::vector<std::uint64_t>& starts() const {
    return rows_.state().file->group_starts;
  }
  [[nodiscard]] bool lies_outside(const KeyRanges& keys, std::size_t group) const;

  std::shared_ptr<Input> input_;
  const Control* control_;
  typed_input::FileRows rows_;
};

/// A pass over some columns of many files. Both functions are called from any thread.
struct FileScan {
  std::shared_ptr<arrow::Schema> columns;
  unsigned threads = 1;
  KeyRanges keys;  ///< Of the first columns.
  /// Sees a file before its rows, and returns whether to read them.
  std::function<bool(std::size_t file, const OpenDataFile&)> open;
  std::function<void(std::size_t file, const arrow::RecordBatch&, std::uint64_t first)> visit;
};

/// Finds the data files of a table that has this `shape`.
class DataFiles {
 public:
  DataFiles(const Table& table, TableShape shape);

  [[nodiscard]] const Table& table() const { return table_; }

  /// These give `columns`, cast from the file's own. A column that the file lacks is null.
  [[nodiscard]] std::shared_ptr<Input> input_of(const DataFile& file,
                                                std::shared_ptr<arrow::Schema> columns) const;
  [[nodiscard]] std::shared_ptr<const OpenDataFile> open(
      const DataFile& file, std::shared_ptr<arrow::Schema> columns) const;

  /// The same for a Parquet file without partitions that a `StagedSink` has in `folder`.
  [[nodiscard]] std::shared_ptr<const OpenDataFile> open_staged(
      const std::string& folder, const StagedFile& file,
      std::shared_ptr<arrow::Schema> columns) const;

  void scan(std::span<const DataFile* const> files, const FileScan& scan) const;

 private:
  [[nodiscard]] std::shared_ptr<Input> find_remote(const std::string& path) const;
  void require_whole(const Input* input, const std::string& name, std::uint64_t size) const;

  const Table& table_;
  TableShape shape_;
  std::shared_ptr<remote::Store> store_;
  std::vector<std::string> file_columns_;
};

/// The files that hold the rows of `state`.
std::vector<const DataFile*> files_with_rows(const TableState& state);

/// The columns called `names`, in that order. Each must be in `schema`, and is given only once.
std::shared_ptr<arrow::Schema> select_columns(const arrow::Schema& schema,
                                              std::span<const std::string> names);

/// `DataFile::origins` of a file that has `row_count` rows.
std::vector<RowSpan> spans_of(const DataFile& file, std::uint64_t row_count);

/// The spans of `file` that hold some of `rows`.
std::vector<RowSpan> spans_with(const DataFile& file, const RowSet& rows);

/// The rows of a file for whose span `picks` is true. `picks` may be empty.
RowSet rows_from(const DataFile& file, std::uint64_t row_count, const IsWithdrawn& picks);

/// One number for a row of one of many files.
struct RowId {
  static constexpr unsigned kRowBits = 36;

  static std::uint64_t of(std::size_t file, std::uint64_t row) { return file << kRowBits | row; }
  static std::size_t file(std::uint64_t id) { return id >> kRowBits; }
  static std::uint64_t row(std::uint64_t id) { return id & ((std::uint64_t{1} << kRowBits) - 1); }
};

}  // namespace cleave
