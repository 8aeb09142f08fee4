#pragma once

#include <arrow/type_fwd.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "contract/spec/contract.h"

namespace cleave {

/// The projection from the columns that the checks see to those that the table gets, which are all
/// but those of `drop`. The provenance columns stay at the end.
class StoredColumns {
 public:
  /// Throws a usage error, with the line, if no column is left.
  StoredColumns(const Contract& contract, const arrow::Schema& checked);

  /// Gives the columns the order, names and types that they have in an existing Hive table, if the
  /// contract has one. Throws a refusal if one is missing or cannot have its type.
  void fit_to_table(const Contract& contract, const arrow::Schema& checked);

  [[nodiscard]] std::shared_ptr<arrow::Schema> of(const arrow::Schema& checked) const;

  /// Sets `refusal`, unless it is set, at a value that does not fit such a table.
  [[nodiscard]] std::shared_ptr<arrow::RecordBatch> of(
      const std::shared_ptr<arrow::RecordBatch>& checked, std::optional<Error>& refusal) const;

 private:
  std::vector<int> places_;
  std::map<int, FixedColumn> fixed_;  // By place.
};

/// The `names` of a table's columns, together with the feed's columns that `drop` has kept out of
/// it. A later run expects all of them from the feed.
std::vector<std::string> with_dropped_columns(const Contract& contract,
                                              std::vector<std::string> names);

/// Records with keys may all lack one, as they may lack a column of the table. So once the table
/// has rows, this adds the names in `drop` to such a layout, and they are read as null.
void add_dropped_keys(const Contract& contract, Layout& layout);

}  // namespace cleave
