#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sql/database.h"

namespace cleave::sql {

/// Arrow data that SQL scans in place, piece by piece.
class Relation {
 public:
  virtual ~Relation() = default;

  /// Just `columns` of one piece, in that order. Called from any thread.
  [[nodiscard]] virtual std::shared_ptr<arrow::RecordBatch> read(
      std::size_t piece, const std::vector<int>& columns) = 0;

  std::shared_ptr<arrow::Schema> schema;
  std::size_t piece_count = 1;
  std::uint64_t row_estimate = 0;  ///< DuckDB orders joins by it.
};

/// The column that says which of several files a row is from, counting from 0.
inline constexpr const char* kFileIndex = "_cleave_file";

std::shared_ptr<Relation> table_relation(const arrow::Table& table);

/// Arrow IPC files of one schema, mapped into memory.
std::shared_ptr<Relation> arrow_relation(const std::vector<std::string>& paths);

/// ORC files of one schema, read stripe by stripe. `kFileIndex` is the last column.
std::shared_ptr<Relation> orc_relation(std::vector<std::string> paths);

/// Lets the queries of one database scan relations. It must outlive their statements.
class Scans {
 public:
  explicit Scans(Database& database);
  ~Scans();

  /// Returns a subquery, in brackets, that gives the rows of `relation`.
  std::string add(std::shared_ptr<Relation> relation);

  struct Source;

 private:
  static void bind(duck::BindInfo info);

  Connection connection_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Source>> sources_;
};

}  // namespace cleave::sql
