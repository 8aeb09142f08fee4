#include "incidents/analysis.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "api/jobs.h"
#include "core/strings.h"
#include "incidents/json.h"
#include "incidents/nearby.h"
#include "incidents/reading.h"
#include "incidents/tables.h"
#include "incidents/views.h"
#include "io/local/scratch_folder.h"
#include "io/locations.h"
#include "write/sinks.h"
#include "write/table_folder.h"

namespace cleave::incidents {
namespace {

constexpr std::uint64_t kUsualMemory = 800 << 20;
constexpr std::uint64_t kMemoryPerThread = 64 << 20;  // What DuckDB needs to sort and to spill.
constexpr std::uint64_t kUsualRanks = 1000;
constexpr std::uint64_t kUsualRanksShown = 10;

Reach reach_for(const LogsJob& job) {
  Reach reach{.most_events = job.most_events};
  if (job.most_events == 0) {
    throw Error(ErrorKind::kUsage, "--max-events takes a number from 1, as the error is an event");
  }
  if (job.window.empty()) return reach;
  const std::optional<std::int64_t> window = parse_span(job.window);
  if (!window) {
    throw Error(ErrorKind::kUsage,
                fmt::format("--window takes {}, not '{}'", kSpanWanted, visible(job.window)));
  }
  reach.window = *window;
  return reach;
}

void check_outputs(const LogsJob& job) {
  const std::pair<std::string_view, std::string> outputs[] = {
      {"--output", job.incidents_path},   {"--events", job.events_path},
      {"--report", job.report_path},      {"--rejects", job.options.rejects},
      {"--repairs", job.options.repairs}, {"--json", job.json_is_stdout ? "-" : ""}};
  for (const auto* one = std::begin(outputs); one != std::end(outputs); ++one) {
    if (one->second.empty()) continue;
    refuse_to_replace_input(one->second, job.inputs);
    for (const auto& [role, path] : std::span(one + 1, std::end(outputs))) {
      refuse_overlap(one->first, one->second, role, path);
    }
  }
}

Intake::Context context_for(const LogsJob& job, bool shows_events, std::uint64_t store_bytes) {
  if (!shows_events) return Intake::Context::kNone;
  if (!can_read_again(job)) return Intake::Context::kAll;
  // Several logs tend to overlap in time, and a second read costs more than filling memory does.
  std::uint64_t bytes = 0;
  for (const auto& input : job.inputs) bytes += input->stored_size().value_or(0);
  const bool keeps_all = job.inputs.size() > 1 && bytes <= store_bytes;
  return keeps_all ? Intake::Context::kAll : Intake::Context::kNearErrors;
}

/// DuckDB, with two fifths of the job's memory.
struct Engine {
  Engine(const Options& options, const std::string& folder, const Control* control)
      : memory(std::max(*options.memory / 5 * 2, kMemoryPerThread)),
        database({.threads = std::min<unsigned>(options.thread_count(), memory / kMemoryPerThread),
                  .memory = memory,
                  .spill_folder = folder + "/spill",
                  .control = control,
                  .is_bare = true}) {}

  std::uint64_t memory;
  sql::Database database;
  sql::Scans scans{database};
  sql::Connection connection{database};
};

/// Opened before the logs are read, so that a wrong path costs no time, and finished together.
class Outputs {
 public:
  explicit Outputs(const LogsJob& job) : job_(job) {
    check_outputs(job);
    for (const auto& [path, grain] : {std::pair{job.incidents_path, TableWriter::kIncidents},
                                      std::pair{job.events_path, TableWriter::kEvents}}) {
      if (!path.empty()) tables_.emplace_back(open_sink(path, job.options, job.control), grain);
    }
    if (job.report_path.empty()) return;
    refuse_to_write_in_table(job.report_path, job.control);
    report_ = open_output(job.report_path, job.control);
  }

  [[nodiscard]] bool show_events() const { return job_.write_json || report_ || !tables_.empty(); }

  std::vector<Listener*> start(const Overview& overview) {
    std::vector<Listener*> listeners;
    if (job_.write_json) listeners.push_back(&json_.emplace(job_.write_json, overview));
    for (const auto& [sink, grain] : tables_) {
      listeners.push_back(&table_writers_.emplace_back(*sink, grain, overview.is_utc));
    }
    return listeners;
  }

  void finish(const Overview& overview, const Digest& digest) {
    if (report_) report_->append(html_view(overview, digest, job_.top.value_or(kUsualRanksShown)));
    if (job_.control != nullptr) job_.control->throw_if_cancelled();
    for (const auto& [sink, grain] : tables_) sink->finish();
    if (report_) report_->finish();
    if (json_) json_->finish(digest);
  }

 private:
  const LogsJob& job_;
  std::vector<std::pair<std::unique_ptr<Sink>, TableWriter::Grain>> tables_;
  std::unique_ptr<Output> report_;
  std::deque<TableWriter> table_writers_;
  std::optional<JsonWriter> json_;
};

}  // namespace

LogsResult analyse_logs(const LogsJob& job) {
  const Reach reach = reach_for(job);
  Options options = job.options;
  options.memory = options.memory.value_or(kUsualMemory);

  const ScratchFolder scratch;
  Store store(scratch.path(), *options.memory / 5);
  // DuckDB takes a while to load, and is not needed until the logs are read.
  auto starting = std::async(std::launch::async, [&] {
    return std::make_unique<Engine>(options, scratch.path(), job.control);
  });
  const Rules rules(job.rule_files);
  Outputs outputs(job);
  Intake intake(store, rules, context_for(job, outputs.show_events(), store.in_memory().size()),
                reach.window, *options.memory / 20);
  Summary summary = read_logs(job, options, scratch.path(), intake);
  if (intake.asks_for_second_pass()) summary = read_logs(job, options, scratch.path(), intake);
  const TemplateSet templates = intake.learn_templates();
  const std::unique_ptr<Engine> engine = starting.get();

  Overview overview = take_overview(engine->connection, engine->scans, store, intake, templates,
                                    job.top.value_or(kUsualRanks));
  overview.invalid = summary.counts.rejected;
  overview.files = summary.files;
  std::ranges::copy(caveats(overview), std::back_inserter(summary.notes));

  Digest digest(overview.timeline);
  std::vector<Listener*> listeners = outputs.start(overview);
  listeners.push_back(&digest);
  if (overview.totals.errors > 0) {
    const Nearby nearby(store, reach.window);
    const std::string entries =
        scan_shelf<Entry>(engine->scans, store, store.entries, "micros place trace thread extent",
                          [&](std::vector<Entry>& block) { nearby.sift(block); });
    NumberRows sorted(engine->connection, "FROM " + entries + " ORDER BY micros, place");
    Sweep sweep(sorted, store, rules, reach);
    tell_incidents(sweep, store, templates, listeners, engine->database.settings().threads,
                   job.control);
  }
  outputs.finish(overview, digest);
  return {terminal_view(overview, digest, job.top.value_or(kUsualRanksShown)), std::move(summary)};
}

}  // namespace cleave::incidents
