#include "contract/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "contract/hive/existing.h"
#include "contract/load_batch.h"
#include "core/clock.h"
#include "core/strings.h"

namespace cleave {
namespace {

// Makes `batch` the record of the whole run. `total` is that of the batches before it.
void add_earlier_batches(RunRecord& total, RunRecord& batch) {
  batch.started_at = total.started_at;
  batch.seconds += total.seconds;
  batch.records += total.records;
  batch.rows += total.rows;
  batch.files_removed += total.files_removed;
  batch.files_written += total.files_written;
  batch.bytes_written += total.bytes_written;
  for (InputRecord& input : batch.inputs) {
    const auto earlier = std::ranges::find(total.inputs, input.name, &InputRecord::name);
    if (earlier == total.inputs.end()) {
      total.inputs.push_back(input);
      continue;
    }
    input.begin = earlier->begin;
    input.size += earlier->size;
    input.records += earlier->records;
    *earlier = input;
  }
  batch.inputs = std::move(total.inputs);
  for (std::size_t at = 0; at < std::min(batch.lookups.size(), total.lookups.size()); ++at) {
    batch.lookups[at].misses += total.lookups[at].misses;
  }
  if (!total.rejects.empty()) batch.rejects = std::move(total.rejects);
  batch.notes.insert(batch.notes.begin(), total.notes.begin(), total.notes.end());
  // A warning must not vanish because a later batch had none.
  for (CheckResult& check : batch.checks) {
    const auto earlier = std::ranges::find(total.checks, check.name, &CheckResult::name);
    if (earlier != total.checks.end() && !earlier->passed) check = *earlier;
  }
}

// Loads batches for as long as the feed has more. They share one time limit and one record.
RunRecord catch_up(const Contract& contract, const RunJob& job, const RunWatchers& watchers,
                   Feed& feed) {
  const auto start = std::chrono::steady_clock::now();
  RunRecord total;
  std::uint64_t batches = 0;
  const auto add = [&](RunRecord batch) {
    if (batches > 0 && batch.succeeded()) {
      add_earlier_batches(total, batch);
    } else if (batches > 0 && total.status == RunStatus::kPublished) {
      batch.notes.push_back(fmt::format("before this batch, the run published {} up to version {}",
                                        counted(total.records.loaded, "row"), total.version));
    }
    ++batches;
    total = std::move(batch);
  };
  bool is_last = false;
  RunWatchers own = watchers;
  own.end = [&](const RunRecord& batch) {
    if (batches == 0 || batch.status != RunStatus::kNothingNew) add(batch);
    is_last = !batch.succeeded() || !feed.has_more();
    if (is_last && batches > 1 && total.succeeded()) {
      total.notes.push_back(
          fmt::format("read in {} batches; the checks and columns are those of the last", batches));
    }
    if (is_last && watchers.end) watchers.end(total);
  };
  while (!is_last) load_batch(contract, job, own, feed, start);
  return total;
}

// Looks for a batch at each interval, until the run is cancelled or a batch is refused.
RunRecord follow(const Contract& contract, const RunJob& job, const RunWatchers& watchers,
                 Feed& feed) {
  constexpr std::chrono::milliseconds kCancelCheck{20};
  RunWatchers own = watchers;
  own.end = [&](const RunRecord& batch) {
    if (watchers.end && batch.status != RunStatus::kNothingNew) watchers.end(batch);
  };
  while (true) {
    const auto start = std::chrono::steady_clock::now();
    if (RunRecord batch = load_batch(contract, job, own, feed, start); !batch.succeeded())
      return batch;
    while (!feed.has_more() && !job.control->cancelled &&
           seconds_since(start) < feed.poll_interval().count()) {
      std::this_thread::sleep_for(kCancelCheck);
    }
    job.control->throw_if_cancelled();
  }
}

}  // namespace

Contract contract_for(const RunJob& job) {
  Contract contract = load_contract(job.contract, job.control);
  if (!job.inputs.empty()) contract.sources = job.inputs;
  for (const auto limit : {&Options::threads, &Options::memory, &Options::max_record_size}) {
    if (job.options.*limit) contract.reading.*limit = job.options.*limit;
  }
  contract.plan.options.provenance |= job.options.provenance;
  return contract;
}

std::vector<std::string> outputs_beside_table(const Contract& contract, const RunJob& job) {
  std::vector<std::string> outputs{job.report, contract.reading.rejects, contract.reading.repairs};
  std::erase(outputs, "");
  return outputs;
}

RunRecord run_contract(Contract contract, const RunJob& job, const RunWatchers& watchers) {
  target_existing_table(contract, job.dry_run, job.control);
  const FeedOptions options{.outputs = outputs_beside_table(contract, job),
                            .dry_run = job.dry_run,
                            .follow = job.follow,
                            .on_cluster = job.cluster != nullptr,
                            .control = *job.control};
  if (!job.corrected.empty() && !job.inputs.empty()) {
    throw Error(ErrorKind::kUsage, "a run loads either inputs or corrected rejects, not both");
  }
  const auto feed = !job.corrected.empty()  ? corrected_feed(contract, job.corrected, options)
                    : reads_topic(contract) ? kafka_feed(contract, options)
                                            : file_feed(contract, options);
  return (job.follow ? follow : catch_up)(contract, job, watchers, *feed);
}

}  // namespace cleave
