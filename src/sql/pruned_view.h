#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sql/file_relation.h"
#include "sql/partition_column.h"
#include "table/table.h"

namespace cleave::sql {

/// A view of a table or a partitioned folder, which reads only the partitions that a query needs.
///
/// DuckDB passes no filters to a scan through its C interface. So the query is first planned on a
/// stand-in, which has each partition's values as constants in a branch of a union. The optimizer
/// drops the branches that no row of the result can come from, and the plan shows those that
/// remain.
class PrunedView {
 public:
  PrunedView(std::string name, const std::shared_ptr<Table>& table, ReadableVersion version);

  /// `inputs` have the `format` parquet or orc. Folders `column=value` add columns of text.
  PrunedView(std::string name, const Inputs& inputs, std::string_view format,
             const Control* control);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// The query that defines the view, and the one for its stand-in.
  [[nodiscard]] std::string rows(Scans& scans) const;
  [[nodiscard]] std::string stand_in(Scans& scans) const;

  /// Rules out the files whose partitions fail the WHERE right above the view in `query`. The
  /// optimizer does not move a condition that could fail, such as a cast or `year(day) = 2024`.
  /// This must be called in a transaction, and may leave `connection` in a new one.
  void apply_where_of(Connection& connection, const std::string& query);

  /// Keeps the partitions that the stand-in has in `plan`, or all if there is no plan. Returns
  /// whether their files have changed the view's columns.
  bool keep_partitions_in(const std::optional<std::string>& plan);

 private:
  void group_files(std::size_t count);
  [[nodiscard]] TypePointer type_of(const PartitionColumn& column) const;
  [[nodiscard]] std::string select(Scans& scans, const std::vector<std::string>& values) const;

  std::string name_;
  std::shared_ptr<arrow::Schema> table_columns_;  ///< Null for a folder.
  std::shared_ptr<FileRelation> files_;
  std::vector<PartitionColumn> partition_columns_;
  std::vector<std::vector<std::size_t>> partitions_;  ///< The files of each.
  std::vector<bool> is_ruled_out_;                    ///< For each file.
};

}  // namespace cleave::sql
