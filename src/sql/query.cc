#include "sql/query.h"

#include <arrow/table.h>
#include <re2/re2.h>

#include "api/jobs.h"
#include "core/arrow_check.h"
#include "io/local/scratch_folder.h"
#include "io/locations.h"
#include "io/url.h"
#include "sql/catalog.h"
#include "sql/syntax.h"
#include "write/sinks.h"

namespace cleave::sql {
namespace {

// DuckDB quotes the parts of a query that it does not understand, and may cut a URL short.
std::string without_passwords(std::string message) {
  static const RE2 password(R"((://[^\s:/@]*):(?:\S*@|[^\s/]*(…)))");
  RE2::GlobalReplace(&message, password, R"(\1:***@\2)");
  return message;
}

QueryResult query_result(const std::string& query, const std::string& output,
                         const Options& options, Control* control) {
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
  const std::string wrapped = "FROM (" + text + ")";
  catalog.prune_for(connection, wrapped);
  Statement statement(connection, wrapped);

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

}  // namespace

QueryResult run_query(const std::string& query, const std::string& output, const Options& options,
                      Control* control) {
  try {
    return query_result(query, output, options, control);
  } catch (const Error& error) {
    throw Error(error.kind(), without_passwords(error.what()), error.place());
  }
}

}  // namespace cleave::sql
