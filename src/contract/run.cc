#include "contract/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "contract/feeds/open_feed.h"
#include "contract/load_batch.h"
#include "core/clock.h"
#include "core/strings.h"

namespace cleave {
namespace {

/// The batches of one run, as one record.
class BatchTotal {
 public:
  void add(RunRecord batch) {
    if (batches_ > 0 && batch.status == RunStatus::kNothingNew) return;
    if (batches_ > 0 && batch.succeeded()) {
      add_earlier(batch);
    } else if (batches_ > 0 && record_.status == RunStatus::kPublished) {
      batch.notes.push_back(fmt::format("before this batch, the run published {} up to version {}",
                                        counted(record_.records.loaded, "row"), record_.version));
      batches_ = 0;
    }
    ++batches_;
    record_ = std::move(batch);
  }

  void finish() {
    if (batches_ == 1 || !record_.succeeded()) return;
    record_.notes.push_back(
        fmt::format("read in {} batches; the checks and columns are those of the last", batches_));
  }

  [[nodiscard]] RunRecord& record() { return record_; }

 private:
  void add_earlier(RunRecord& batch) {
    batch.started_at = record_.started_at;
    batch.seconds += record_.seconds;
    batch.records += record_.records;
    batch.files_written += record_.files_written;
    batch.bytes_written += record_.bytes_written;
    for (InputRecord& input : batch.inputs) {
      const auto earlier = std::ranges::find(record_.inputs, input.name, &InputRecord::name);
      if (earlier == record_.inputs.end()) {
        record_.inputs.push_back(input);
        continue;
      }
      input.begin = earlier->begin;
      input.size += earlier->size;
      input.records += earlier->records;
      *earlier = input;
    }
    batch.inputs = std::move(record_.inputs);
    if (!record_.rejects.empty()) batch.rejects = std::move(record_.rejects);
    batch.notes.insert(batch.notes.begin(), record_.notes.begin(), record_.notes.end());
    // A warning must not vanish because a later batch had none.
    for (CheckResult& check : batch.checks) {
      const auto earlier = std::ranges::find(record_.checks, check.name, &CheckResult::name);
      if (earlier != record_.checks.end() && !earlier->passed) check = *earlier;
    }
  }

  RunRecord record_;
  std::uint64_t batches_ = 0;
};

// Loads batches for as long as the feed has more. They share one time limit and one record.
RunRecord catch_up(const Contract& contract, const RunJob& job, const RunWatchers& watchers,
                   Feed& feed) {
  const auto start = std::chrono::steady_clock::now();
  BatchTotal total;
  bool is_last = false;
  RunWatchers own = watchers;
  own.end = [&](const RunRecord& batch) {
    total.add(batch);
    is_last = !batch.succeeded() || !feed.has_more();
    if (is_last) total.finish();
    if (is_last && watchers.end) watchers.end(total.record());
  };
  while (!is_last) load_batch(contract, job, own, feed, start);
  return std::move(total.record());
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
  const std::unique_ptr<Feed> feed =
      open_feed(contract, {.outputs = outputs_beside_table(contract, job),
                           .dry_run = job.dry_run,
                           .follow = job.follow,
                           .on_cluster = job.cluster != nullptr,
                           .control = *job.control});
  return (job.follow ? follow : catch_up)(contract, job, watchers, *feed);
}

}  // namespace cleave
