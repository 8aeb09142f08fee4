#pragma once

#include <string>
#include <vector>

#include "sql/scan.h"
#include "table/table.h"

namespace cleave::sql {

/// `paths` as a SQL list for DuckDB's readers, which would take `*` in a name for a glob.
std::string file_list(const std::vector<std::string>& paths);

/// A query for the rows of files whose `format` is parquet or orc. Folders `column=value` below
/// `root` add columns of text.
std::string file_rows(Connection& connection, Scans& scans, const std::string& root,
                      const std::vector<std::string>& paths, const std::string& format);

/// A query for the rows of a table of Parquet files on this machine, with its partition columns in
/// their types.
std::string table_rows(Connection& connection, Scans& scans, const ReadableVersion& version);

/// Spark and Hive store instants as INT96, which has no mark for a zone. DuckDB gives their time in
/// UTC as a wall-clock time, and a cast would then take that to be in the query's zone.
///
/// This returns a clause `REPLACE (...)` for `SELECT *` that makes them instants again, at any
/// depth, or nothing if the Parquet file at `path` has none. If a table has `declared` the columns,
/// its types say which timestamps are instants, however the file stores them.
std::string instants_repair(const std::string& path, const arrow::Schema* declared);

}  // namespace cleave::sql
