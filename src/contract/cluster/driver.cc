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
struct TaskRounds {
  Cluster& cluster;
  Storage& shared;
  const Control& control;
  TaskRequest request;
  std::vector<std::string> splits;
  std::size_t key_sets;
  std::vector<KeyFiles> earlier_keys = std::vector(splits.size(), KeyFiles(key_sets));
  std::vector<TaskResult> results = std::vector<TaskResult>(splits.size());

  std::vector<TaskResult> run() {
    std::vector<std::size_t> due(splits.size());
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
    return std::move(results);
  }

  void run_tasks(const std::vector<std::size_t>& due) {
    std::vector<std::string> tasks;
    for (const std::size_t task : due) {
      request.split = splits[task];
      request.earlier_keys = earlier_keys[task];
      tasks.push_back(pack_request(request));
    }
    const std::vector<std::string> answers = cluster.run(tasks);
    for (std::size_t at = 0; at < due.size(); ++at) {
      const TaskError& error = (results[due[at]] = unpack_result(answers.at(at))).error;
      if (!error.message.empty()) throw Error(error.kind, error.message, error.place);
    }
  }

  // The rules see only the rows that are kept, so duplicates are dropped first.
  std::vector<std::size_t> tasks_with_earlier_keys() {
    std::set<std::size_t> due;
    for (std::size_t set = 0; set < key_sets; ++set) {
      match_keys(set, due);
      if (set == CheckingSink::kDuplicateKeys && !due.empty()) break;
    }
    return {due.begin(), due.end()};
  }

  void match_keys(std::size_t set, std::set<std::size_t>& due) {
    KeySet seen;
    for (std::size_t task = 0; task < results.size(); ++task) {
      control.throw_if_cancelled();
      const std::string& path = results[task].new_keys.at(set);
      if (path.empty()) continue;
      const Keys keys(read_shared_file(shared, path));
      std::string repeated;
      for (const std::int32_t row : seen.add(keys)) keys.pack(row, repeated);
      if (repeated.empty()) continue;
      std::string& earlier = earlier_keys[task][set];
      if (!earlier.empty()) repeated.insert(0, read_shared_file(shared, earlier));
      earlier = fmt::format("{}/earlier-{}-{}", request.shared_folder, task, set);
      shared.put(earlier, repeated);
      due.insert(task);
    }
  }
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
  const std::size_t key_sets = plan.splits.size() > 1 ? sink.key_set_count() : 0;
  TaskRounds rounds{
      cluster, shared->storage(), *job.control, std::move(request), std::move(plan.splits),
      key_sets};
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
