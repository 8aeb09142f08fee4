#include "contract/batches.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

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
      take_in_earlier(batch);
    } else if (batches_ > 0 && record_.status == RunStatus::kPublished) {
      batch.notes.push_back(fmt::format("before this batch, the run published {} up to version {}",
                                        counted(record_.records.loaded, "row"), record_.version));
      batches_ = 0;
    }
    ++batches_;
    record_ = std::move(batch);
  }

  [[nodiscard]] RunRecord record() const {
    RunRecord record = record_;
    if (batches_ > 1 && record.succeeded()) {
      record.notes.push_back(fmt::format(
          "read in {} batches; the checks and columns are those of the last", batches_));
    }
    return record;
  }

 private:
  void take_in_earlier(RunRecord& batch) {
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

}  // namespace

RunRecord catch_up(const Feed& feed, const RunWatchers& watchers, const BatchRun& run_batch) {
  const auto start = std::chrono::steady_clock::now();
  BatchTotal total;
  RunWatchers own = watchers;
  own.end = [&](const RunRecord& batch) {
    total.add(batch);
    if (watchers.end && (!batch.succeeded() || !feed.has_more())) watchers.end(total.record());
  };
  for (bool goes_on = true; goes_on;) {
    goes_on = run_batch(own, start).succeeded() && feed.has_more();
  }
  return total.record();
}

RunRecord follow(const Feed& feed, std::chrono::duration<double> interval, const Control& control,
                 const RunWatchers& watchers, const BatchRun& run_batch) {
  constexpr std::chrono::milliseconds kNap{20};
  RunWatchers own = watchers;
  own.end = [&](const RunRecord& batch) {
    if (watchers.end && batch.status != RunStatus::kNothingNew) watchers.end(batch);
  };
  while (true) {
    const auto start = std::chrono::steady_clock::now();
    if (RunRecord batch = run_batch(own, start); !batch.succeeded()) return batch;
    while (!feed.has_more() && !control.cancelled && seconds_since(start) < interval.count()) {
      std::this_thread::sleep_for(kNap);
    }
    control.throw_if_cancelled();
  }
}

}  // namespace cleave
