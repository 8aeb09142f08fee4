#pragma once

#include <arrow/io/type_fwd.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/json.h"
#include "table/model/table.h"

namespace cleave::delta {

/// What a table's schema asks of a column, or of a part of one, beyond its type.
struct Constraint {
  std::string name;
  bool takes_null = true;
  std::optional<std::size_t> most_characters;
  std::vector<Constraint> parts;  ///< A struct's fields, an array's element, or key and value.
};

/// Checks a load against what another writer has declared: the lengths of `CHAR` and `VARCHAR`, and
/// arrays and maps without nulls. Other readers rely on these, and fail if the files break them.
class Constraints {
 public:
  /// Of the table that a `metaData` action describes.
  explicit Constraints(const Json& metadata);

  [[nodiscard]] bool empty() const { return columns_.empty(); }

  /// Takes the first constraint that is broken, and returns the first of `rows` that breaks it.
  [[nodiscard]] std::optional<Violation> find_violation(const arrow::RecordBatch& rows) const;

  /// Reads back the constrained columns of a Parquet file, and throws a refusal if they or the
  /// `partitionValues` of its `add` action break a constraint. `input` may be empty.
  void check_file(std::shared_ptr<arrow::io::RandomAccessFile> file, const Json& add,
                  const std::string& input) const;

 private:
  std::vector<Constraint> columns_;  // Only those that restrict their values.
};

}  // namespace cleave::delta
