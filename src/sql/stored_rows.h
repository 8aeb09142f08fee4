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

/// A query for the rows of a table, with its partition columns in their types.
std::string table_rows(Connection& connection, Scans& scans, const ReadableVersion& version);

}  // namespace cleave::sql
