#include "sql/query.h"

#include <arrow/table.h>

#include "api/jobs.h"
#include "core/arrow_check.h"
#include "io/local/scratch_folder.h"
#include "io/locations.h"
#include "io/url.h"
#include "sql/catalog.h"
#include "sql/syntax.h"
#include "write/sinks.h"

namespace cleave::sql {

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
    result.table = unwrap(Rows(statement, Rows::kStreamed).ToTable());
    result.rows = result.table->num_rows();
    return result;
  }
  Rows reader(statement, Rows::kStreamed);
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
