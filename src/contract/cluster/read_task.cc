#include "contract/cluster/read_task.h"

#include <arrow/record_batch.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <mutex>

#include "contract/lookup/lookup_table.h"
#include "contract/rows/checking_sink.h"
#include "contract/rows/read_job.h"
#include "io/locations.h"
#include "read/survey_format.h"
#include "table/edit/merge.h"

namespace cleave {
namespace {

// Counts a task's rejects or repairs, and writes them as the table will keep them.
class SharedLog {
 public:
  SharedLog(TaskAttempt& attempt, LogKind kind, const Redactor& redactor)
      : attempt_(attempt),
        path_(fmt::format("{}/{}", attempt.folder(),
                          kind == LogKind::kRejects ? kRejectsFile : kRepairsFile)),
        file_(open_output(path_)),
        log_(kind, &file_, without_copies(attempt.contract.reading), redactor) {}

  RecordLog& log() { return log_; }

  TaskLog finish() {
    if (log_.first().empty()) return {};
    file_.finish();
    return {attempt_.share(path_), log_.counts()};
  }

 private:
  // The files that the contract names are the driver's to write.
  static Options without_copies(Options reading) {
    reading.rejects.clear();
    reading.repairs.clear();
    return reading;
  }

  TaskAttempt& attempt_;
  std::string path_;
  RecordLogFile file_;
  CountingLog log_;
};

// Tells `repeats` what is settled, or else has it write the keys to a file.
void prepare_keys(TaskAttempt& attempt, const SettledKeys& settled, const std::string& path,
                  Repeats& repeats) {
  if (!settled.is_settled) {
    repeats.watcher = [path](std::span<const KeyHash> keys) {
      write_file(path, O_APPEND, {reinterpret_cast<const char*>(keys.data()), keys.size_bytes()});
    };
    return;
  }
  repeats.settle_as(settled.repeats.empty()
                        ? RowSet(settled.rows)
                        : unpack<RowSet>(read_shared_file(attempt.shared(), settled.repeats)),
                    settled.digest);
}

ReadJob job_of(TaskAttempt& attempt, RecordLog& rejects, RecordLog& repairs) {
  ReadJob job = read_job(attempt.contract, rejects, repairs, attempt.control);
  job.inputs = whole_files(locate_files(attempt.setup.locations, &attempt.control));
  return job;
}

// A failure's message may quote a record, and private text must not leave the task.
std::string redacted(SurveyResult survey, const Contract& contract) {
  for (auto& failure : survey.failure)
    failure.message = Redactor(contract).message(failure.message);
  return pack_survey_result(std::move(survey));
}

}  // namespace

std::string SurveyInputs::run(TaskAttempt& attempt) const {
  UnusedLog unused;
  const std::string answer = run_survey(job_of(attempt, unused, unused), task);
  return redacted(unpack_survey_result(answer), attempt.contract);
}

ReadSplit::Result ReadSplit::run(TaskAttempt& attempt) const {
  const std::string& folder = attempt.folder();
  Contract& contract = attempt.contract;
  contract.plan.apart = {apart.begin(), apart.end()};
  contract.purged_inputs = purged_inputs;
  if (!erased_rows.empty()) contract.erased_rows = read_shared_file(attempt.shared(), erased_rows);
  for (std::size_t at = 0; at < lookups.size(); ++at)
    contract.lookups[at].table = unpack_lookup(read_shared_file(attempt.shared(), lookups[at]));

  Result result;
  const LoadPlan plan = storing_plan(contract);
  const bool merges = plan.mode == LoadMode::kMerge;
  const auto files = writes_rows ? attempt.open_sink(merges ? spooling_plan(plan) : plan) : nullptr;
  std::mutex mutex;
  const auto note_merge_keys = [&](const sql::Evaluated& batch) {
    const KeyRanges ranges(*batch.rows, columns_named(*batch.rows->schema(), plan.merge.key));
    const std::scoped_lock lock(mutex);
    result.merge_ranges.merge(ranges);
  };
  CheckingSink sink(contract, nullptr, files.get(), &attempt.control,
                    merges ? note_merge_keys : CheckingSink::Watcher());
  sink.spill_beside = folder + "/keys";
  const auto key_file = [&](std::size_t set) { return fmt::format("{}/keys-{}", folder, set); };
  for (std::size_t set = 0; set < settled_keys.size(); ++set)
    prepare_keys(attempt, settled_keys[set], key_file(set), sink.repeats(set));

  const Redactor redactor(contract);
  SharedLog rejects(attempt, LogKind::kRejects, redactor);
  SharedLog repairs(attempt, LogKind::kRepairs, redactor);
  const ReadJob job = job_of(attempt, rejects.log(), repairs.log());
  if (is_range) {
    const SurveyResult survey = unpack_survey_result(run_read(job, split, sink));
    result.survey = redacted(survey, contract);
    if (!survey.failure.empty() || !survey.begin || survey.stopped_early) return {result.survey};
  } else {
    read_split(job, split, sink);
  }

  result.stats = sink.stats();
  result.rejects = rejects.finish();
  result.repairs = repairs.finish();
  result.partitions = {sink.partitions.begin(), sink.partitions.end()};
  for (std::size_t set = 0; set < settled_keys.size(); ++set) {
    const Repeats& repeats = sink.repeats(set);
    repeats.require_same_keys();
    const bool has_file = !repeats.is_settled() && repeats.seen() > 0;
    result.keys.push_back({has_file ? attempt.share(key_file(set)) : "", repeats.seen(),
                           repeats.reported(), repeats.digest(), repeats.ranges()});
  }
  if (files) {
    files->finish();
    result.written = attempt.share(files->files(), merges);
  }
  return result;
}

}  // namespace cleave
