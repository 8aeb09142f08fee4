#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/json.h"

namespace cleave::delta {

/// A column's name, followed by those of the struct fields that lead to a part of it.
using ColumnPath = std::vector<std::string>;

/// The columns that a table wants statistics for. Bounds are values from the rows and stand in the
/// log, so a table may leave a column out to keep it private.
class IndexedColumns {
 public:
  /// Of the table that a `metaData` action describes.
  explicit IndexedColumns(const Json& metadata);

  /// `place` counts the stored columns from 0. Each field of a struct has a place of its own.
  [[nodiscard]] bool includes(const ColumnPath& path, std::size_t place) const;

 private:
  std::optional<std::vector<ColumnPath>> named_;  // These take precedence.
  std::size_t count_ = 32;                        // Delta's own default.
};

/// After a change of columns, takes those out of `delta.dataSkippingStatsColumns` that can no
/// longer have statistics. Spark refuses to alter a table while the property names one.
void drop_lost_indexed_columns(Json& metadata);

}  // namespace cleave::delta
