#include "incidents/reading.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/iterator.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "api/jobs.h"
#include "core/arrow_check.h"
#include "core/strings.h"
#include "incidents/field.h"
#include "read/planner.h"
#include "sql/catalog.h"
#include "sql/quote.h"

namespace cleave::incidents {
namespace {

bool all_named(const Inputs& inputs, const RE2& ending) {
  return !inputs.empty() && std::ranges::all_of(inputs, [&](const auto& input) {
    return RE2::PartialMatch(input->name(), ending);
  });
}

bool is_stored(const LogsJob& job) {
  return !job.locations.empty() && all_named(job.inputs, R"((?i)\.(parquet|orc|arrow|feather)$)");
}

void require_log_columns(const arrow::Schema& schema, const std::string& name) {
  if (!leaves_named(leaves_of(schema), "level message status").empty()) return;
  throw Error(ErrorKind::kData,
              fmt::format("{} has no column level, message or status, so it is no log; "
                          "`cleave sql` can rename columns",
                          visible(name)),
              {.file = name});
}

Summary read_stored_logs(const LogsJob& job, const Options& options,
                         const std::string& scratch_folder, Sink& sink) {
  sql::Database database({.threads = 1,
                          .memory = *options.memory / 2,
                          .spill_folder = scratch_folder + "/stored",
                          .control = job.control});
  sql::Catalog catalog(database, options, scratch_folder, job.control);
  sql::Connection connection(database);
  std::vector<std::string> queries;
  for (const std::string& location : job.locations) {
    std::string query = "SELECT *";
    const std::string from = " FROM " + catalog.view_of("", location);
    sql::Statement no_rows(connection, query + from + " LIMIT 0");
    const auto schema = sql::Rows(no_rows).schema();
    require_log_columns(*schema, location);
    // Without provenance columns, use the table's path as the file and the row number as the line.
    if (schema->GetFieldIndex(kSourceFileColumn) < 0) {
      query += fmt::format(", {} AS {}", sql::literal(visible(location)), kSourceFileColumn);
    }
    if (schema->GetFieldIndex(kSourceLineColumn) < 0) {
      query += fmt::format(", row_number() OVER () AS {}", kSourceLineColumn);
    }
    queries.push_back(query + from);
  }
  sql::Statement statement(connection, fmt::to_string(fmt::join(queries, " UNION ALL BY NAME ")));
  sql::Rows rows(statement, sql::Rows::kStreamed);
  const auto batches = unwrap(arrow::RecordBatchReader::MakeFromIterator(
      arrow::MakeFunctionIterator(
          [&] { return arrow::Result<std::shared_ptr<arrow::RecordBatch>>(rows.next(1)); }),
      rows.schema()));
  Summary summary = write_job(*batches, sink, options, job.control);
  summary.files = catalog.inputs().size();
  return summary;
}

/// Makes delimited text follow the log reader's rule: a record needs its time, level and message.
void declare_log_columns(ReadJob& job) {
  arrow::FieldVector fields;
  for (const std::string& name : make_plan(job).all_names) {
    fields.push_back(arrow::field(name, arrow::utf8()));
  }
  if (fields.empty()) return;
  const arrow::Schema schema(std::move(fields));
  require_log_columns(schema, job.inputs[0]->name());
  if (!job.options.schema.empty()) return;
  for (const Leaf& column : leaves_named(leaves_of(schema), "timestamp level message")) {
    job.columns.push_back(
        {.name = column.name,
         .type = column.key == "timestamp" ? arrow::timestamp(arrow::TimeUnit::MICRO) : column.type,
         .nullable = false});
  }
}

}  // namespace

// A table may get a new version in between, and the rejects may go to a pipe.
bool can_read_again(const LogsJob& job) {
  const auto is_file = [](const auto& input) { return input->stored_size().has_value(); };
  return !is_stored(job) && job.options.rejects.empty() && job.options.repairs.empty() &&
         std::ranges::all_of(job.inputs, is_file);
}

Summary read_logs(const LogsJob& job, const Options& options, const std::string& scratch_folder,
                  Sink& sink) {
  if (is_stored(job)) return read_stored_logs(job, options, scratch_folder, sink);
  ReadJob read{.inputs = job.inputs, .options = options, .control = job.control};
  Options& given = read.options;
  given.provenance = true;
  given.templates.clear();
  if (given.rejects.empty()) given.rejects = "/dev/null";
  const bool is_delimited = given.in.delimiter || !given.regex.empty() || !given.widths.empty() ||
                            all_named(job.inputs, R"((?i)\.[ct]sv(\.\w+)?$)");
  if (given.from.empty() && (!is_delimited || !given.layout.empty())) given.from = "log";
  if (given.from != "log") declare_log_columns(read);
  Summary summary = run_job(std::move(read), sink);
  if (summary.counts.rejected > 0 && options.rejects.empty()) {
    summary.notes.emplace_back("--rejects FILE lists the invalid records, each with its reason");
  }
  return summary;
}

}  // namespace cleave::incidents
