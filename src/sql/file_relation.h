#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "formats/columnar/file_rows.h"
#include "sql/scan.h"

namespace cleave::sql {

/// Parquet or ORC files that cleave's own readers decode, here or on a server. It reads only the
/// files that it is told to `keep`, and of those only the columns that a scan asks for.
///
/// `kFileIndex` is its first column, which is the one that DuckDB asks for to count rows.
class FileRelation final : public Relation {
 public:
  using Find = std::function<std::shared_ptr<Input>(std::size_t file)>;

  /// Without the `declared` columns of a table, it has those of the files that it has seen.
  FileRelation(std::string_view format, std::size_t file_count, Find find,
               const std::shared_ptr<arrow::Schema>& declared, const Control* control);

  /// Reads the footers of `files`, which become its rows. Returns whether `schema` has changed.
  bool keep(const std::vector<std::size_t>& files);

  std::shared_ptr<arrow::RecordBatch> read(std::size_t piece,
                                           const std::vector<int>& columns) override;

 private:
  struct File {
    std::shared_ptr<Input> whole;
    std::shared_ptr<Input> sparse;
    typed_input::FileState state;  ///< Its input is the sparse one.
  };

  void open(std::size_t number);
  void add_columns_of(File& file);

  const typed_input::FileKind& kind_;
  const Find find_;
  const bool is_declared_;
  const Control* const control_;
  std::vector<File> files_;
  std::vector<std::pair<std::size_t, std::size_t>> groups_;  ///< Each piece's file and row group.
};

}  // namespace cleave::sql
