#include "contract/cluster/driver.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <set>

#include "contract/cluster/key_tasks.h"
#include "contract/cluster/read_task.h"
#include "contract/lookup/lookup_table.h"
#include "core/strings.h"

namespace cleave {
namespace {

// What every split's request has in common. Its large parts go into the shared folder.
ReadSplit blank_request(const Contract& contract, const TaskFolder& folder, bool writes_rows) {
  const auto share = [&](const std::string& name, std::string_view bytes) {
    const std::string path = fmt::format("{}/{}", folder.path(), name);
    folder.storage().put(path, bytes);
    return path;
  };
  ReadSplit request{.writes_rows = writes_rows,
                    .apart = {contract.plan.apart.begin(), contract.plan.apart.end()},
                    .purged_inputs = contract.purged_inputs};
  if (!contract.erased_rows.empty()) request.erased_rows = share("erased", contract.erased_rows);
  for (const Lookup& lookup : contract.lookups) {
    request.lookups.push_back(
        share(fmt::format("lookup-{}", request.lookups.size()), pack_lookup(*lookup.table)));
  }
  return request;
}

// A task that starts within a file does not know its first line. That can be mended in samples and
// logs, but not in the rows themselves.
bool rows_depend_on_lines(const Contract& contract) {
  return contract.plan.options.provenance ||
         lower_case(pack(contract.settings)).find(kSourceLineColumn) != std::string::npos;
}

// The read of one split that counts.
struct SplitRead : ReadSplit::Result {
  std::uint64_t line_shift = 0;  // Its lines lack this much.

  void shift_samples() {
    const auto shift = [&](std::span<SampleRow> samples) {
      for (SampleRow& row : samples) row.line += line_shift;
    };
    for (Failures& rule : stats.rules) shift(rule.samples);
    for (LogCounts* log : {&rejects.counts, &repairs.counts}) {
      shift(log->first);
      for (auto& [column, samples] : log->samples) shift(samples);
      for (auto& [name, file] : log->files) shift({&file.first, 1});
    }
  }
};

// Each task first runs as if it were alone. If some of its keys turn out to occur in an earlier
// task or in the table, it is run again with that answer, and so drops and counts the rows that one
// reader would.
class ReadRounds {
 public:
  ReadRounds(Executors& executors, const ReadTargets& targets)
      : executors_(executors),
        contract_(executors.contract()),
        targets_(targets),
        request_(blank_request(contract_, *executors.folder(), targets.files != nullptr)) {
    request_.settled_keys.resize(contract_.key_sets.size());
  }

  std::vector<SplitRead> run(const ReadJob& job, Summary& summary) && {
    const RunSurveys survey = std::bind_front(&Executors::run_surveys, &executors_);
    SplitPlan plan = job.options.limit || rows_depend_on_lines(contract_)
                         ? plan_splits(job, executors_.goal(), survey)
                         : read_in_ranges(job, executors_.goal(), survey,
                                          std::bind_front(&ReadRounds::read_ranges, this));
    targets_.sink.start(plan.schema);
    summary = std::move(plan.summary);
    splits_ = std::move(plan.splits);
    settled_.resize(splits_.size(), request_.settled_keys);
    for (const auto& [task, line_shift] : plan.reads)
      results_.push_back({std::move(ranges_.at(task)), line_shift});
    ranges_.clear();
    for (; results_.size() < splits_.size(); results_.emplace_back()) due_.insert(results_.size());
    do {
      read_due_splits();
    } while (targets_.keys.settle(std::bind_front(&ReadRounds::settle, this)));
    return std::move(results_);
  }

 private:
  TaskList read_ranges(const std::shared_ptr<arrow::Schema>& schema, TaskList tasks) {
    targets_.sink.start(schema);  // It finds what is wrong with the columns, before any task does.
    ReadSplit request = request_;
    request.is_range = true;
    for (std::string& task : tasks) {
      request.split = std::move(task);
      task = executors_.task(request);
    }
    TaskList answers = executors_.run_with_questions(std::move(tasks));
    for (std::string& answer : answers)
      answer = std::move(ranges_.emplace_back(unpack<ReadSplit::Result>(answer)).survey);
    return answers;
  }

  void read_due_splits() {
    TaskList tasks;
    for (const std::size_t split : due_) {
      request_.split = splits_[split];
      request_.settled_keys = settled_[split];
      tasks.push_back(executors_.task(request_));
    }
    const TaskList answers = executors_.run_with_questions(std::move(tasks));
    for (std::size_t at = 0; const std::size_t split : std::exchange(due_, {}))
      results_[split] = {unpack<ReadSplit::Result>(answers.at(at++))};
  }

  KeyFindings settle(std::size_t set) {
    std::vector<TaskKeys> keys;
    std::uint64_t count = 0;
    KeyRanges ranges;
    for (const ReadSplit::Result& result : results_) {
      targets_.sink.partitions.insert(result.partitions.begin(), result.partitions.end());
      count += keys.emplace_back(result.keys.at(set)).rows;
      ranges.merge(keys.back().ranges);
    }
    const auto search = targets_.keys.plan_search(targets_.sink, set, count, ranges);
    auto [findings, repeats] =
        find_repeats(executors_, keys, search ? &*search : nullptr, targets_.keys.state());

    const std::optional<std::size_t> rule = contract_.key_sets[set].rule;
    std::uint64_t earlier = 0;
    for (std::size_t split = 0; split < results_.size(); earlier += repeats[split++].count) {
      settled_[split][set] = {true, repeats[split].path, keys[split].rows, keys[split].digest};
      if (repeats[split].count == keys[split].repeats) continue;
      // A rule drops no rows. Once earlier splits give it enough samples, it needs only the count.
      if (rule && earlier >= kMostSamples) {
        results_[split].stats.rules[*rule].count = repeats[split].count;
      } else {
        due_.insert(split);
      }
    }
    findings.reads_again = !due_.empty();
    return findings;
  }

  Executors& executors_;
  const Contract& contract_;
  const ReadTargets& targets_;
  ReadSplit request_;
  std::vector<ReadSplit::Result> ranges_;  // Of all tasks of `read_in_ranges`.
  std::vector<std::string> splits_;
  std::vector<std::vector<SettledKeys>> settled_;  // For each split, and each key set.
  std::vector<SplitRead> results_;
  std::set<std::size_t> due_;
};

// A task joins the logs. The driver reads the result only for a copy that the contract asks for.
void join_logs(Executors& executors, std::span<const SplitRead> results,
               TaskLog ReadSplit::Result::* own, CountingLog& log, Load* load,
               std::string_view name) {
  std::vector<FileToJoin> files;
  for (const SplitRead& result : results) {
    log.add_counts((result.*own).counts);
    files.push_back({(result.*own).path, result.line_shift});
  }
  if (load == nullptr && log.file() == nullptr) return;
  const std::string joined = executors.join_files(std::move(files));
  if (joined.empty()) return;
  if (log.file() != nullptr) {
    read_shared_file(executors.folder()->storage(), joined,
                     std::bind_front(&RecordLogFile::add_lines, log.file()));
  }
  if (load != nullptr) load->adopt_run_file(name, executors.folder(), joined);
}

}  // namespace

ClusterRead read_on_cluster(Executors& executors, const ReadJob& job, const ReadTargets& targets) {
  executors.open_folder(targets.files);
  ClusterRead read;
  std::vector<SplitRead> results = ReadRounds(executors, targets).run(job, read.summary);
  for (SplitRead& result : results) {
    job.control->throw_if_cancelled();
    result.shift_samples();
    targets.sink.add_stats(result.stats);
    read.merge_ranges.merge(result.merge_ranges);
    if (targets.files != nullptr) targets.files->adopt(result.written.folder, result.written.files);
  }
  using Result = ReadSplit::Result;
  join_logs(executors, results, &Result::rejects, targets.rejects, targets.load, kRejectsFile);
  join_logs(executors, results, &Result::repairs, targets.repairs, targets.load, kRepairsFile);
  return read;
}

}  // namespace cleave
