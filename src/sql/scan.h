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

  [[nodiscard]] virtual std::shared_ptr<arrow::Schema> schema() const = 0;
  [[nodiscard]] virtual std::size_t piece_count() const = 0;

  /// About how many rows there are, for ordering joins.
  [[nodiscard]] virtual std::uint64_t row_estimate() const = 0;

  /// Just `columns` of one piece, in that order. Called from any thread.
  [[nodiscard]] virtual std::shared_ptr<arrow::RecordBatch> read(
      std::size_t piece, const std::vector<int>& columns) = 0;
};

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
