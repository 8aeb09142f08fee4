#pragma once

#include <arrow/type_fwd.h>

#include <string>

namespace cleave::sql {

/// Spark and Hive store instants as INT96, which has no mark for a zone. DuckDB gives their time in
/// UTC as a wall-clock time, and a cast would then take that to be in the query's zone.
///
/// This returns a clause `REPLACE (...)` for `SELECT *` that makes them instants again, at any
/// depth, or nothing if the Parquet file at `path` has none. If a table has `declared` the columns,
/// its types say which timestamps are instants, however the file stores them.
std::string instants_repair(const std::string& path, const arrow::Schema* declared);

}  // namespace cleave::sql
