#include "contract/drill/drill.h"

#include <fmt/format.h>

#include <filesystem>
#include <mutex>

#include "core/json.h"
#include "core/strings.h"
#include "formats/list.h"
#include "io/scratch_folder.h"
#include "sql/provenance.h"

namespace cleave {
namespace {

constexpr std::size_t kDrillExamples = 3;

struct Fate {
  bool rejected = false;
  bool loaded = false;
  std::vector<std::size_t> failed_checks;
};

struct DamagedCopy {
  std::string original;
  Injuries injuries;
  std::map<std::uint64_t, Fate> fates;
};

// Follows the damaged records through a run.
class Tracker {
 public:
  void see_reject(const LoggedRecord& record) {
    const std::scoped_lock lock(mutex_);
    if (Fate* fate = fate_of(record.file, record.line)) fate->rejected = true;
  }

  void see_rows(const sql::Evaluated& batch) {
    const auto files = sql::source_files(*batch.rows);
    const auto lines = sql::source_lines(*batch.rows);
    const std::scoped_lock lock(mutex_);
    for (std::int64_t row = 0; row < lines->length(); ++row) {
      Fate* fate = fate_of(sql::file_of(*files, row), lines->Value(row));
      if (fate == nullptr) continue;
      *fate = {.loaded = true};
      for (std::size_t at = 0; at < batch.failed.size(); ++at) {
        if (batch.failed[at]->Value(row)) fate->failed_checks.push_back(at);
      }
    }
  }

  std::map<std::string, DamagedCopy, std::less<>> copies;  // By their paths.

 private:
  Fate* fate_of(std::string_view file, std::uint64_t line) {
    DamagedCopy& copy = copies.find(file)->second;
    return copy.injuries.contains(line) ? &copy.fates[line] : nullptr;
  }

  std::mutex mutex_;
};

bool failed_a_refusing_rule(const Fate& fate, const Contract& contract, const RunRecord& run) {
  for (std::size_t at = 0; at < contract.rules.size() && at < run.checks.size(); ++at) {
    const Rule& rule = contract.rules[at];
    if (rule.kind == Rule::Kind::kRows && rule.severity == Severity::kError &&
        !run.checks[at].passed && std::ranges::count(fate.failed_checks, rule.check) > 0) {
      return true;
    }
  }
  return false;
}

void count_outcomes(DamagedCopy& copy, const Contract& contract, DrillReport& report) {
  for (const auto& [line, injury] : copy.injuries) {
    const Fate& fate = copy.fates[line];
    HarmOutcome& outcome = report.outcomes.at(static_cast<std::size_t>(injury.harm));
    ++outcome.damaged;
    if (!fate.loaded) {
      ++(fate.rejected ? outcome.rejected : outcome.dropped);
    } else if (failed_a_refusing_rule(fate, contract, report.run)) {
      ++outcome.failed_check;
    } else if (++outcome.published <= kDrillExamples) {
      outcome.examples.push_back({.file = copy.original, .line = line, .column = injury.column});
    }
  }
}

std::string advice_for(Harm harm, const std::string& column) {
  if (harm == Harm::kOverlongField) return fmt::format("length({}) <= 1000", column);
  if (harm == Harm::kBadBytes || harm == Harm::kStrayQuote || harm == Harm::kStrayDelimiter) {
    return fmt::format("regexp_full_match({}, '...')", column);
  }
  return fmt::format("to_date({}) >= DATE '2000-01-01'", column);
}

void aim_at_scratch(Contract& contract, const std::string& folder) {
  contract.table_path = folder + "/table";
  contract.plan.mode = LoadMode::kOverwrite;
  contract.monitoring = {};
  contract.inbox = {.quiet_for = {}};
  contract.reading.in.encoding.clear();
  contract.reading.skip_footer.reset();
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
  HarmOutcome all;
  for (std::size_t harm = 0; harm < outcomes.size(); ++harm) {
    const HarmOutcome& outcome = outcomes[harm];
    text += fmt::format(kRow, kHarmNames[harm], outcome.damaged, outcome.rejected,
                        outcome.failed_check, outcome.dropped, outcome.published);
    all.damaged += outcome.damaged;
    all.published += outcome.published;
    if (outcome.examples.empty()) continue;
    const SampleRow& example = outcome.examples.front();
    misses += fmt::format("  {} in {} ({}:{}): try a rule such as {}\n", kHarmNames[harm],
                          visible(example.column), visible(example.file), example.line,
                          advice_for(static_cast<Harm>(harm), visible(example.column)));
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
  for (std::size_t harm = 0; harm < outcomes.size(); ++harm) {
    const HarmOutcome& outcome = outcomes[harm];
    Json examples = Json::array();
    for (const SampleRow& row : outcome.examples) {
      examples.push_back({{"file", row.file}, {"line", row.line}, {"column", row.column}});
    }
    report["damage"][kHarmNames[harm]] = {
        {"damaged", outcome.damaged},           {"rejected", outcome.rejected},
        {"failed_check", outcome.failed_check}, {"dropped", outcome.dropped},
        {"published", outcome.published},       {"examples", examples}};
  }
  return dump(report, 2) + "\n";
}

DrillReport run_drill(RunJob job, std::uint64_t seed) {
  Contract contract = contract_for(job);
  const Options& reading = contract.reading;
  if (formats_for(reading).back()->needs_options) {
    contract.settings["format"].refuse("a drill can damage only delimited text");
  }
  const ScratchFolder scratch;
  std::mt19937_64 random(seed);
  Tracker tracker;
  const Inputs inputs = inputs_for(contract, job);
  job.inputs.clear();
  for (const auto& input : inputs) {
    // The name stays, since an expression may read it.
    const auto folder =
        std::filesystem::path(scratch.path()) / fmt::format("{:08}", job.inputs.size());
    std::filesystem::create_directory(folder);
    const std::string path = folder / std::filesystem::path(input->name()).filename();
    tracker.copies[path] = {input->name(),
                            write_damaged_copy(*input, reading, path, random, job.control)};
    job.inputs.push_back(path);
  }
  aim_at_scratch(contract, scratch.path());

  DrillReport report;
  report.run = run_contract(contract, job,
                            {.rows = [&](const sql::Evaluated& batch) { tracker.see_rows(batch); },
                             .reject = [&](const LoggedRecord& bad) { tracker.see_reject(bad); }});
  if (report.run.checks.empty()) throw Error(ErrorKind::kRefused, report.run.reason);
  for (auto& [path, copy] : tracker.copies) count_outcomes(copy, contract, report);
  return report;
}

}  // namespace cleave
