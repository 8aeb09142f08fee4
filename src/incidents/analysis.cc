#include "incidents/analysis.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "api/jobs.h"
#include "core/strings.h"
#include "incidents/error_filter.h"
#include "incidents/reading.h"
#include "incidents/views.h"
#include "io/local/scratch_folder.h"
#include "io/locations.h"
#include "write/sinks.h"
#include "write/table_folder.h"

namespace cleave::incidents {
namespace {

constexpr std::uint64_t kDefaultMemory = 800 << 20;
// The store gets a fifth of the job's memory, and the delay buffer a twentieth.
constexpr std::uint64_t kStoreShare = 5;
constexpr std::uint64_t kDelayShare = 20;
constexpr std::uint64_t kDefaultTop = 1000;
constexpr std::uint64_t kDefaultTopShown = 10;

EventLimits limits_for(const LogsJob& job) {
  EventLimits limits{.most_events = job.most_events};
  if (job.most_events == 0) {
    throw Error(ErrorKind::kUsage, "--max-events takes a number from 1, as the error is an event");
  }
  if (job.window.empty()) return limits;
  const std::optional<std::int64_t> window = parse_span(job.window);
  if (!window) {
    throw Error(ErrorKind::kUsage,
                fmt::format("--window takes {}, not '{}'", kSpanWanted, visible(job.window)));
  }
  limits.window = *window;
  return limits;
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

LogSink::Context context_for(const LogsJob& job, bool shows_events, std::uint64_t store_bytes) {
  if (!shows_events) return LogSink::Context::kNone;
  if (!can_read_again(job)) return LogSink::Context::kAll;
  // Several logs tend to overlap in time, which would force a second pass. If they fit in memory,
  // keeping every record is faster.
  std::uint64_t bytes = 0;
  for (const auto& input : job.inputs) bytes += input->stored_size().value_or(0);
  const bool keeps_all = job.inputs.size() > 1 && bytes <= store_bytes;
  return keeps_all ? LogSink::Context::kAll : LogSink::Context::kNearErrors;
}

/// The job's outputs. They are opened before the logs are read, so that a wrong path fails at once.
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

  std::vector<Consumer*> start(const Overview& overview) {
    std::vector<Consumer*> consumers;
    if (job_.write_json) consumers.push_back(&json_.emplace(job_.write_json, overview));
    for (const auto& [sink, grain] : tables_) {
      consumers.push_back(&table_writers_.emplace_back(*sink, grain, overview.is_utc));
    }
    return consumers;
  }

  void finish(const Overview& overview, const CauseSummary& summary) {
    if (report_) report_->append(html_view(overview, summary, job_.top.value_or(kDefaultTopShown)));
    if (job_.control != nullptr) job_.control->throw_if_cancelled();
    for (const auto& [sink, grain] : tables_) sink->finish();
    if (report_) report_->finish();
    if (json_) json_->finish(summary);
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
  const EventLimits limits = limits_for(job);
  Options options = job.options;
  options.memory = options.memory.value_or(kDefaultMemory);

  const ScratchFolder scratch;
  Store store(scratch.path(), *options.memory / kStoreShare);
  // DuckDB takes a while to load, and is not needed until the logs are read.
  auto starting = std::async(std::launch::async, [&] {
    return std::make_unique<StoreDatabase>(store, options, scratch.path(), job.control);
  });
  const Rules rules(job.rule_files);
  Outputs outputs(job);
  LogSink sink(store, rules, context_for(job, outputs.show_events(), store.in_memory().size()),
               limits.window, *options.memory / kDelayShare);
  Summary summary = read_logs(job, options, scratch.path(), sink);
  if (sink.prepare_second_pass()) summary = read_logs(job, options, scratch.path(), sink);
  const TemplateSet templates = sink.learn_templates();
  const std::unique_ptr<StoreDatabase> database = starting.get();
  Overview overview = make_overview(*database, sink, templates, job.top.value_or(kDefaultTop));
  overview.invalid = summary.counts.rejected;
  overview.files = summary.files;
  std::ranges::copy(caveats(overview), std::back_inserter(summary.notes));

  CauseSummary causes(overview.timeline);
  std::vector<Consumer*> consumers = outputs.start(overview);
  consumers.push_back(&causes);
  if (overview.totals.errors > 0) {
    const ErrorFilter filter(store, limits.window);
    const std::string entries =
        database->table(store.entries, [&](auto& block) { filter.drop_distant(block); });
    NumberRows sorted = database->query("FROM " + entries + " ORDER BY micros, address");
    Correlator correlator(sorted, store, rules, limits);
    stream_incidents(correlator, store, templates, consumers, database->threads(), job.control);
  }
  outputs.finish(overview, causes);
  return {terminal_view(overview, causes, job.top.value_or(kDefaultTopShown)), std::move(summary)};
}

}  // namespace cleave::incidents
