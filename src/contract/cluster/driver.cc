#include "contract/cluster/driver.h"

#include <fmt/format.h>

#include <numeric>

#include "contract/cluster/task.h"
#include "table/model/task_folder.h"

namespace cleave {
namespace {

// The first round, one to drop duplicates, and one for the `unique` rules.
constexpr int kMostRounds = 3;

// Each task first runs as if it were alone. If some of its keys turn out to occur in an earlier
// task, it is run again with those keys, and so drops and counts the rows that one reader would.
class TaskRounds {
 public:
  TaskRounds(Cluster& cluster, Storage& shared, TaskRequest request,
             std::vector<std::string> splits, std::size_t key_sets, const Control& control)
      : cluster_(cluster),
        shared_(shared),
        request_(std::move(request)),
        splits_(std::move(splits)),
        key_sets_(splits_.size() > 1 ? key_sets : 0),
        control_(control),
        earlier_keys_(splits_.size(), KeyFiles(key_sets_)),
        results_(splits_.size()) {}

  std::vector<TaskResult> run() {
    std::vector<std::size_t> due(splits_.size());
    std::iota(due.begin(), due.end(), 0);
    for (int round = 0; !due.empty(); ++round) {
      if (round == kMostRounds) {
        throw Error(ErrorKind::kData,
                    "the keys of `deduplicate` or `unique` differ each time that a task runs; keep "
                    "the clock and random numbers out of them and of `filter`");
      }
      run_tasks(due);
      due = tasks_with_earlier_keys();
    }
    return std::move(results_);
  }

 private:
  void run_tasks(const std::vector<std::size_t>& due) {
    std::vector<std::string> tasks;
    for (const std::size_t task : due) {
      request_.split = splits_[task];
      request_.earlier_keys = earlier_keys_[task];
      tasks.push_back(pack_request(request_));
    }
    const std::vector<std::string> answers = cluster_.run(tasks);
    for (std::size_t at = 0; at < due.size(); ++at) {
      const TaskError& error = (results_[due[at]] = unpack_result(answers.at(at))).error;
      if (!error.message.empty()) throw Error(error.kind, error.message, error.place);
    }
  }

  // The rules see only the rows that are kept, so duplicates are dropped first.
  std::vector<std::size_t> tasks_with_earlier_keys() {
    std::set<std::size_t> due;
    for (std::size_t set = 0; set < key_sets_; ++set) {
      match_keys(set, due);
      if (set == CheckingSink::kDuplicateKeys && !due.empty()) break;
    }
    return {due.begin(), due.end()};
  }

  void match_keys(std::size_t set, std::set<std::size_t>& due) {
    KeySet seen;
    for (std::size_t task = 0; task < results_.size(); ++task) {
      control_.throw_if_cancelled();
      const std::string& path = results_[task].new_keys.at(set);
      if (path.empty()) continue;
      const Keys keys(read_shared_file(shared_, path));
      std::string repeated;
      for (const std::int32_t row : seen.add(keys)) keys.pack(row, repeated);
      if (repeated.empty()) continue;
      std::string& earlier = earlier_keys_[task][set];
      if (!earlier.empty()) repeated.insert(0, read_shared_file(shared_, earlier));
      earlier = fmt::format("{}/earlier-{}-{}", request_.shared_folder, task, set);
      shared_.put(earlier, repeated);
      due.insert(task);
    }
  }

  Cluster& cluster_;
  Storage& shared_;
  TaskRequest request_;
  std::vector<std::string> splits_;
  std::size_t key_sets_;
  const Control& control_;
  std::vector<KeyFiles> earlier_keys_;
  std::vector<TaskResult> results_;
};

}  // namespace

Summary read_on_cluster(Cluster& cluster, const Contract& contract, const ReadJob& job,
                        CheckingSink& sink, StagedSink* files) {
  SplitPlan plan = plan_splits(job, cluster.goal());
  sink.start(plan.schema);

  const auto shared = std::make_shared<const TaskFolder>(
      contract.table_path, files != nullptr ? files->folder() : contract.table_path + "/..");
  if (files != nullptr && !shared->storage().is_local()) files->uploads = shared;
  TaskRequest request = request_for(contract);
  request.locations = locations_for_tasks(contract.sources);
  request.shared_folder = shared->path();
  if (files != nullptr) request.format = files->shape().format;
  TaskRounds rounds(cluster, shared->storage(), std::move(request), std::move(plan.splits),
                    sink.key_set_count(), *job.control);
  for (const TaskResult& result : rounds.run()) {
    job.control->throw_if_cancelled();
    sink.add_stats(result.stats);
    replay_log(shared->storage(), result.rejects, *job.rejects);
    replay_log(shared->storage(), result.repairs, *job.repairs);
    if (files != nullptr) files->adopt(result.folder, result.files);
  }
  return plan.summary;
}

}  // namespace cleave
