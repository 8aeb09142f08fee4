#pragma once

#include <string>
#include <vector>

#include "sql/scan.h"
#include "table/state.h"

namespace cleave::sql {

/// `paths` as a SQL list for DuckDB's readers, which would take `*` in a name for a glob.
std::string file_list(const std::vector<std::string>& paths);

/// A query for the rows of Parquet or ORC files. Folders `column=value` below `root` add columns:
/// of the types in `shape` if it lists them, and else as text.
std::string stored_rows(Connection& connection, Scans& scans, const std::string& root,
                        const std::vector<std::string>& paths, const TableShape& shape);

/// The same for a Delta table, whose log gives the partitions. `paths` are those of its files.
std::string delta_rows(Connection& connection, Scans& scans, const std::vector<std::string>& paths,
                       const TableState& state);

}  // namespace cleave::sql
