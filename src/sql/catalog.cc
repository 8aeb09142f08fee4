#include "sql/catalog.h"

#include <arrow/array/array_binary.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "api/jobs.h"
#include "api/table_sink.h"
#include "core/strings.h"
#include "io/locations.h"
#include "io/url.h"
#include "sql/stored_rows.h"
#include "table/inputs.h"
#include "table/model/rejects.h"
#include "table/table.h"
#include "write/sinks.h"

namespace cleave::sql {
namespace {

constexpr std::uint64_t kMostTextInMemory = 1 << 30;  // More is converted to a temporary file.
constexpr std::uint64_t kLikelyCompression = 8;

constexpr std::string_view kRecordColumns =
    "{run: 'BIGINT', version: 'BIGINT', status: 'VARCHAR', reason: 'VARCHAR', id: 'VARCHAR',"
    " started_at: 'TIMESTAMPTZ', seconds: 'DOUBLE', source_id: 'VARCHAR', mode: 'VARCHAR',"
    " contract_hash: 'VARCHAR', cleave_version: 'VARCHAR', records: 'COUNTS',"
    " inputs: 'STRUCT(location VARCHAR, size BIGINT, hash VARCHAR, records COUNTS)[]',"
    " columns: 'STRUCT(name VARCHAR, type VARCHAR, nulls BIGINT, null_rate DOUBLE,"
    " max_length BIGINT, longest VARCHAR)[]',"
    " checks: 'STRUCT(name VARCHAR, passed BOOLEAN, severity VARCHAR, rule VARCHAR,"
    " observed VARCHAR, wanted VARCHAR, value DOUBLE, failed_rows BIGINT)[]'}";

constexpr std::string_view kCountsType =
    "CREATE TYPE COUNTS AS STRUCT(read BIGINT, loaded BIGINT, rejected BIGINT, filtered BIGINT,"
    " duplicates BIGINT, repaired BIGINT, skipped BIGINT)";

constexpr std::string_view kLogColumns =
    "{run: 'BIGINT', file: 'VARCHAR', line: 'BIGINT', \"offset\": 'BIGINT', \"column\": 'VARCHAR',"
    " reason: 'VARCHAR', text: 'VARCHAR', base64: 'VARCHAR'}";

// What each function selects from the records of a table's runs. The logs have no entry.
const std::map<std::string, std::string_view> kHistoryViews{
    {"runs", "* EXCLUDE (records, inputs, columns, checks), unnest(records)"},
    {"inputs", "run, version, status, started_at, unnest(inputs, recursive := true)"},
    {"profiles", "run, version, status, started_at, unnest(columns, recursive := true)"},
    {"checks", "run, version, status, started_at, unnest(checks, recursive := true)"},
    {"rejects", ""},
    {"repairs", ""},
};

bool all_end_in(const std::vector<std::string>& paths,
                std::initializer_list<std::string_view> endings) {
  return std::ranges::all_of(paths, [&](const std::string& path) {
    return std::ranges::any_of(
        endings, [&](std::string_view ending) { return lower_case(path).ends_with(ending); });
  });
}

// The folder from which `column=value` folders count: the path up to its first wildcard.
std::string root_of(const std::string& path) {
  const std::size_t wildcard = path.find_first_of("*?[");
  if (wildcard == std::string::npos || std::filesystem::exists(path)) return path;
  const std::size_t slash = path.rfind('/', wildcard);
  return slash == std::string::npos ? "." : path.substr(0, slash + 1);
}

// The bytes of text, roughly. Nothing for a pipe.
std::optional<std::uint64_t> text_size(const Inputs& inputs) {
  std::uint64_t bytes = 0;
  for (const auto& input : inputs) {
    if (!input->stored_size()) return std::nullopt;
    const bool is_compressed = all_end_in({input->name()}, {".gz", ".zst", ".bz2", ".lz4", ".xz"});
    bytes += *input->stored_size() * (is_compressed ? kLikelyCompression : 1);
  }
  return bytes;
}

// Nothing if the query is wrong, as it may seem to be before the columns of all files are known.
std::optional<std::string> plan_of(Connection& connection, const std::string& query) {
  try {
    Statement statement(connection, "EXPLAIN (FORMAT JSON) " + query);
    return static_cast<const arrow::StringArray&>(*Rows(statement).next()->column(1)).GetString(0);
  } catch (const DuckDbError&) {
    return std::nullopt;
  }
}

struct TooManyNulls {};

// A missing JSON key takes no text but a whole cell in memory, so sparse rows can be far larger
// than their text. This sink gives up when they are.
class BoundedTableSink final : public BatchSink {
 public:
  explicit BoundedTableSink(std::uint64_t text_bytes)
      : most_bytes_(text_bytes * kMostBytesPerTextByte + kBytesAlwaysAllowed) {}

  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    bytes_ = 0;
    rows.start(schema);
  }

  void take(std::shared_ptr<arrow::RecordBatch> batch) override {
    bytes_ += arrow::util::TotalBufferSize(*batch);
    if (bytes_ > most_bytes_) throw TooManyNulls();
    rows.take(std::move(batch));
  }

  TableSink rows;

 private:
  static constexpr std::uint64_t kMostBytesPerTextByte = 10;  // Rows without nulls stay below this.
  static constexpr std::uint64_t kBytesAlwaysAllowed = 64 << 20;

  std::uint64_t most_bytes_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

Catalog::Catalog(Database& database, Options options, std::string scratch_folder, Control* control)
    : scans_(database),
      connection_(database),
      options_(std::move(options)),
      scratch_folder_(std::move(scratch_folder)),
      control_(control) {
  connection_.execute(std::string(kCountsType));
}

std::string Catalog::view_of(const std::string& function, const std::string& path) {
  if (!function.empty() && !kHistoryViews.contains(function)) return "";
  std::string& view = views_[{function, path}];
  if (view.empty()) {
    view = fmt::format("cleave_view_{}", views_.size());
    connection_.execute(fmt::format("CREATE VIEW {} AS {}", view,
                                    function.empty() ? rows_at(view, without_file_scheme(path))
                                                     : history_rows(function, path)));
  }
  return view;
}

// Files that are kept may have more columns, with which the query could need other partitions.
void Catalog::prune_for(Connection& connection, const std::string& query) {
  if (pruned_.empty()) return;
  const auto define = [&](const PrunedView& view, const std::string& rows) {
    connection.execute(fmt::format("CREATE OR REPLACE VIEW {} AS {}", view.name(), rows));
  };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const PrunedView& view : pruned_) define(view, view.stand_in(scans_));
    connection.execute("BEGIN");  // So that the plan and the query agree on the current time.
    for (PrunedView& view : pruned_) view.apply_where_of(connection, query);
    const std::optional<std::string> plan = plan_of(connection, query);
    for (PrunedView& view : pruned_) has_changed |= view.keep_partitions_in(plan);
    if (has_changed || !plan) connection.execute("ROLLBACK");
  }
  for (const PrunedView& view : pruned_) define(view, view.rows(scans_));
}

std::string Catalog::scratch_file(std::string_view extension) const {
  return fmt::format("{}/{}.{}", scratch_folder_, views_.size(), extension);
}

std::string Catalog::rows_at(const std::string& view, const std::string& path) {
  if (scheme_of(path) == "mysql") return mysql_rows(path);
  if (may_be_table(path, control_)) {
    if (const std::shared_ptr table = open_table(path, control_); table->exists()) {
      ReadableVersion version = table->readable_version();
      if (version.state.shape.columns.empty()) {
        throw Error(ErrorKind::kData,
                    fmt::format("nothing is published in {}", visible(shown_location(path))));
      }
      if (!is_remote(path))
        std::ranges::copy(find_inputs(version.paths), std::back_inserter(inputs_));
      // The files that a catalog describes may differ in their columns and types.
      if (is_remote(path) || version.state.shape.format == "orc" || table->is_adopted() ||
          table->switches_folders()) {
        return pruned_.emplace_back(view, table, std::move(version)).rows(scans_);
      }
      return table_rows(connection_, scans_, version);
    }
  }
  const Inputs inputs = find_inputs_and_tables({&path, 1}, control_);
  std::vector<std::string> files;
  for (const auto& input : inputs) {
    files.push_back(input->name());
    inputs_.push_back(input);
  }
  const auto is_member = [](const auto& input) { return input->archive() != nullptr; };
  if (std::ranges::any_of(inputs, is_member)) return raw_rows(shown_location(path), inputs);
  for (const std::string format : {"parquet", "orc"}) {
    if (!all_end_in(files, {"." + format})) continue;
    return is_remote(path) ? pruned_.emplace_back(view, inputs, format, control_).rows(scans_)
                           : file_rows(connection_, scans_, root_of(path), files, format);
  }
  if (is_remote(path)) return raw_rows(shown_location(path), inputs);
  if (all_end_in(files, {".arrow", ".feather"})) return "FROM " + scans_.add(arrow_relation(files));
  return raw_rows(path, inputs);
}

std::string Catalog::raw_rows(const std::string& path, const Inputs& inputs) {
  if (!summaries_.empty() && !(options_.rejects + options_.repairs).empty()) {
    throw Error(ErrorKind::kUsage,
                "--rejects and --repairs serve one raw input; convert the others first");
  }
  const auto read = [&](Sink& sink) {
    summaries_.push_back(
        {path, run_job({.inputs = inputs, .options = options_, .control = control_}, sink)});
  };
  const auto read_to_file = [&](std::string_view format) {
    std::string file = scratch_file(format);
    read(*open_sink(file, {}, control_));
    return file;
  };
  const auto size = text_size(inputs);
  std::shared_ptr<Relation> relation;
  if (!size || *size > (options_.memory ? *options_.memory / 4 : kMostTextInMemory)) {
    relation = arrow_relation({read_to_file("arrow")});
  } else {
    try {
      BoundedTableSink sink(*size);
      read(sink);
      relation = table_relation(*sink.rows.table());
    } catch (const TooManyNulls&) {
      return fmt::format("FROM read_parquet({}, hive_partitioning = false)",
                         file_list({read_to_file("parquet")}));
    }
  }
  if (summaries_.back().summary.columns == 0) {
    throw Error(ErrorKind::kData, fmt::format("{} is empty, so it has no columns", visible(path)));
  }
  return "FROM " + scans_.add(std::move(relation));
}

// A query may scan its input several times, so the rows go through a file.
std::string Catalog::mysql_rows(const std::string& location) {
  const std::string file = scratch_file("arrow");
  write_job(*read_from_mysql(location, {}, control_), *open_sink(file, {}, control_),
            {.threads = options_.threads, .memory = options_.memory}, control_);
  return "FROM " + scans_.add(arrow_relation({file}));
}

std::string Catalog::history_rows(const std::string& function, const std::string& path) {
  const auto table = open_existing_table(path, control_);
  if (const std::string_view select = kHistoryViews.at(function); !select.empty()) {
    return fmt::format("SELECT {} FROM read_json({}, columns = {}, maximum_object_size = {})",
                       select,
                       file_list(table->on_disk(table->record_files(), scratch_file("copy"))),
                       kRecordColumns, 1 << 28);
  }
  const std::string file = scratch_file("jsonl");
  const auto lines = open_output(file, control_);
  std::size_t longest = 0;
  for (const RunRecord& record : table->history()) {
    table->read_log(function == "rejects" ? LogKind::kRejects : LogKind::kRepairs, record.run,
                    [&](std::uint64_t run, std::string_view line) {
                      lines->append(with_run(run, line) + '\n');
                      longest = std::max(longest, line.size());
                    });
  }
  lines->finish();
  return fmt::format(
      "FROM read_json({}, format = 'newline_delimited', columns = {}, maximum_object_size = {})",
      file_list({file}), kLogColumns, longest + (1 << 20));
}

}  // namespace cleave::sql
