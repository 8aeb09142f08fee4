#include "contract/drill/drill.h"

#include <fmt/format.h>

#include <filesystem>
#include <mutex>

#include "contract/feeds/feed.h"
#include "contract/feeds/files/inbox.h"
#include "contract/privacy/redactor.h"
#include "core/json.h"
#include "core/strings.h"
#include "formats/list.h"
#include "io/local/scratch_folder.h"
#include "sql/provenance.h"

namespace cleave {
namespace {

constexpr std::size_t kDrillExamples = 3;

struct RecordResult {
  bool rejected = false;
  bool loaded = false;
  std::vector<std::size_t> failed_checks;
};

struct CorruptCopy {
  std::string original;
  CorruptRecords corrupted;
  std::map<std::uint64_t, RecordResult> results;
};

// Follows the corrupted records through a run.
class Tracker {
 public:
  void see_reject(const LoggedRecord& record) {
    const std::scoped_lock lock(mutex_);
    if (RecordResult* result = result_of(record.file, record.line)) result->rejected = true;
  }

  void see_rows(const sql::Evaluated& batch) {
    const auto files = sql::source_files(*batch.rows);
    const auto lines = sql::source_lines(*batch.rows);
    const std::scoped_lock lock(mutex_);
    for (std::int64_t row = 0; row < lines->length(); ++row) {
      RecordResult* result = result_of(sql::file_of(*files, row), lines->Value(row));
      if (result == nullptr) continue;
      *result = {.loaded = true};
      for (std::size_t at = 0; at < batch.failed.size(); ++at) {
        if (batch.failed[at]->Value(row)) result->failed_checks.push_back(at);
      }
    }
  }

  std::map<std::string, CorruptCopy, std::less<>> copies;  // By their paths.

 private:
  RecordResult* result_of(std::string_view file, std::uint64_t line) {
    CorruptCopy& copy = copies.find(file)->second;
    return copy.corrupted.contains(line) ? &copy.results[line] : nullptr;
  }

  std::mutex mutex_;
};

bool failed_a_refusing_rule(const RecordResult& result, const Contract& contract,
                            const RunRecord& run) {
  for (std::size_t at = 0; at < contract.rules.size() && at < run.checks.size(); ++at) {
    const Rule& rule = contract.rules[at];
    if (rule.kind == Rule::Kind::kRows && rule.severity == Severity::kError &&
        !run.checks[at].passed && std::ranges::count(result.failed_checks, rule.check) > 0) {
      return true;
    }
  }
  return false;
}

void count_outcomes(CorruptCopy& copy, const Contract& contract, DrillReport& report) {
  for (const auto& [line, corrupt] : copy.corrupted) {
    const RecordResult& result = copy.results[line];
    DrillOutcome& outcome = report.outcomes.at(static_cast<std::size_t>(corrupt.kind));
    ++outcome.damaged;
    if (!result.loaded) {
      ++(result.rejected ? outcome.rejected : outcome.dropped);
    } else if (failed_a_refusing_rule(result, contract, report.run)) {
      ++outcome.failed_check;
    } else if (++outcome.published <= kDrillExamples) {
      outcome.examples.push_back({.file = copy.original, .line = line, .column = corrupt.column});
    }
  }
}

std::string advice_for(Corruption kind, const std::string& column) {
  if (kind == Corruption::kOverlongField) return fmt::format("length({}) <= 1000", column);
  if (kind == Corruption::kBadBytes || kind == Corruption::kStrayQuote ||
      kind == Corruption::kStrayDelimiter) {
    return fmt::format("regexp_full_match({}, '...')", column);
  }
  return fmt::format("to_date({}) >= DATE '2000-01-01'", column);
}

void redirect_to_scratch(Contract& contract, const std::string& folder) {
  contract.table_path = folder + "/table";
  contract.plan.mode = LoadMode::kOverwrite;
  contract.metastore.clear();
  contract.monitoring = {};
  contract.inbox = {.quiet_for = {}};
  contract.reading.in.encoding.clear();
  contract.reading.skip_footer = 0;
  contract.trailer.reset();
  contract.reading.rejects.clear();
  contract.reading.repairs.clear();
  std::erase_if(contract.settings.children,
                [](const Setting& key) { return key.key == "sidecar" || key.key == "ready"; });
}

}  // namespace

std::string DrillReport::describe() const {
  constexpr std::string_view kRow = "{:<22}{:>9}{:>10}{:>14}{:>9}{:>11}\n";
  std::string text =
      fmt::format(kRow, "damage", "records", "rejected", "failed check", "dropped", "published");
  std::string misses;
  DrillOutcome all;
  for (std::size_t kind = 0; kind < outcomes.size(); ++kind) {
    const DrillOutcome& outcome = outcomes[kind];
    text += fmt::format(kRow, kCorruptionNames[kind], outcome.damaged, outcome.rejected,
                        outcome.failed_check, outcome.dropped, outcome.published);
    all.damaged += outcome.damaged;
    all.published += outcome.published;
    if (outcome.examples.empty()) continue;
    const SampleRow& example = outcome.examples.front();
    misses += fmt::format("  {} in {} ({}:{}): try a rule such as {}\n", kCorruptionNames[kind],
                          visible(example.column), visible(example.file), example.line,
                          advice_for(static_cast<Corruption>(kind), visible(example.column)));
  }
  text += fmt::format("\ncaught {} of {}", grouped(all.damaged - all.published),
                      counted(all.damaged, "damaged record"));
  text += misses.empty()
              ? "\n"
              : fmt::format("; {} would have been published:\n{}", grouped(all.published), misses);
  return text + (run.status == RunStatus::kPublished
                     ? "the load as a whole was accepted\n"
                     : fmt::format("the load as a whole was refused: {}\n", visible(run.reason)));
}

std::string DrillReport::json() const {
  Json report{
      {"status", name_of(run.status)}, {"reason", run.reason}, {"records", run.records.read()}};
  for (std::size_t kind = 0; kind < outcomes.size(); ++kind) {
    const DrillOutcome& outcome = outcomes[kind];
    Json examples = Json::array();
    for (const SampleRow& row : outcome.examples) {
      examples.push_back({{"file", row.file}, {"line", row.line}, {"column", row.column}});
    }
    report["damage"][kCorruptionNames[kind]] = {
        {"damaged", outcome.damaged},           {"rejected", outcome.rejected},
        {"failed_check", outcome.failed_check}, {"dropped", outcome.dropped},
        {"published", outcome.published},       {"examples", examples}};
  }
  return dump(report, 2) + "\n";
}

DrillReport run_drill(const RunJob& job, std::uint64_t seed) {
  Contract contract = contract_for(job);
  const Options& reading = contract.reading;
  if (formats_for(reading).back()->needs_options) {
    contract.settings["format"].refuse("a drill can damage only delimited text");
  }
  const ScratchFolder scratch;
  std::mt19937_64 random(seed);
  Tracker tracker;
  if (reads_topic(contract)) {
    throw Error(ErrorKind::kUsage,
                "a drill needs files, not a Kafka topic; name a file of sample messages after the "
                "contract");
  }
  const Inputs inputs = list_finished(contract.settings, contract.required_sources(), job.control);
  contract.sources.clear();
  for (const auto& input : inputs) {
    // The name stays, since an expression may read it.
    const auto folder =
        std::filesystem::path(scratch.path()) / fmt::format("{:08}", contract.sources.size());
    std::filesystem::create_directory(folder);
    const std::string path = folder / std::filesystem::path(input->name()).filename();
    try {
      tracker.copies[path] = {input->name(),
                              write_corrupt_copy(input, reading, path, random, job.control)};
    } catch (const Error& error) {
      throw Redactor(contract).error(error);
    }
    contract.sources.push_back(path);
  }
  redirect_to_scratch(contract, scratch.path());

  DrillReport report;
  report.run = run_contract(contract, job,
                            {.rows = [&](const sql::Evaluated& batch) { tracker.see_rows(batch); },
                             .reject = [&](const LoggedRecord& bad) { tracker.see_reject(bad); }});
  if (report.run.checks.empty()) throw Error(ErrorKind::kRefused, report.run.reason);
  for (auto& [path, copy] : tracker.copies) count_outcomes(copy, contract, report);
  return report;
}

}  // namespace cleave
