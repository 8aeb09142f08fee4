#include "sql/query.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <algorithm>

#include "api/jobs.h"
#include "core/arrow_check.h"
#include "io/local/scratch_folder.h"
#include "io/locations.h"
#include "io/url.h"
#include "sql/catalog.h"
#include "sql/mysql_output.h"
#include "sql/syntax.h"
#include "write/sinks.h"

namespace cleave::sql {
namespace {

constexpr std::int64_t kResultBatchRows = 32 << 10;

class ResultReader final : public arrow::RecordBatchReader {
 public:
  explicit ResultReader(Statement& statement) : rows_(statement, Rows::kStreamed) {}

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return rows_.schema(); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    *batch = rows_.next(kResultBatchRows);
    return arrow::Status::OK();
  }

 private:
  Rows rows_;
};

}  // namespace

QueryResult run_query(const std::string& query, const std::string& output, const Options& options,
                      Control* control) {
  const ScratchFolder scratch;
  Database database({.threads = options.thread_count(),
                     .memory = options.memory,
                     .timezone = options.timezone,
                     .spill_folder = scratch.path() + "/spill",
                     .control = control});
  Catalog catalog(database, options, scratch.path(), control);
  Connection connection(database);
  const std::string text =
      translate_query(connection, query, [&](const std::string& function, const std::string& path) {
        return catalog.view_of(function, path);
      });
  // Wrapping the query makes DuckDB rename duplicate columns, which no output could hold.
  Statement statement(connection, "FROM (" + text + ")");

  QueryResult result{.sources = catalog.summaries()};
  if (output.empty()) {
    result.table = unwrap(ResultReader(statement).ToTable());
    result.rows = result.table->num_rows();
    return result;
  }
  ResultReader reader(statement);
  if (scheme_of(output) == "mysql") {
    result.rows = write_to_mysql(reader, output, control);
    return result;
  }
  refuse_to_replace_input(output, catalog.inputs());
  const auto sink = open_sink(output, options, control);
  result.rows = write_job(reader, *sink, options, control).counts.loaded;
  return result;
}

}  // namespace cleave::sql
