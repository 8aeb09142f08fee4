#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "core/control.h"
#include "core/options.h"
#include "core/summary.h"

namespace cleave::sql {

/// How one raw input of a query was read.
struct SourceSummary {
  std::string path;
  Summary summary;
};

struct QueryResult {
  std::shared_ptr<arrow::Table> table;  ///< Null if the rows went to an output.
  std::uint64_t rows = 0;
  std::vector<SourceSummary> sources;
};

/// Runs one query over the files and tables that it names by path. The reading options apply to
/// every raw file. The rows go to `output` as in `convert`, or into the result if that is empty.
QueryResult run_query(const std::string& query, const std::string& output, const Options& options,
                      Control* control = nullptr);

/// Replaces the rows of `mysql://user@host:port/database/table` in one transaction, and returns
/// how many it has now. Creates the table if there is none. Refuses a large result before it
/// connects.
std::uint64_t write_to_mysql(arrow::RecordBatchReader& rows, const std::string& location,
                             const Control* control);

}  // namespace cleave::sql
