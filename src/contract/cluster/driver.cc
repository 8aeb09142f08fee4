#include "contract/cluster/driver.h"

#include <fmt/format.h>

#include <numeric>

#include "contract/cluster/task.h"
#include "table/model/task_folder.h"

namespace cleave {
namespace {

// The first, one for duplicates and one for the rules on uniqueness.
constexpr int kMostRounds = 3;

// Each task first works as if it were alone. One whose keys turn out to occur in an earlier task is
// run again, told of those keys, and so drops and counts just the rows that a single reader would.
class TaskRounds {
 public:
  TaskRounds(Cluster& cluster, Storage& shared, TaskOrder order, std::vector<std::string> splits,
             std::size_t key_sets, const Control& control)
      : cluster_(cluster),
        shared_(shared),
        order_(std::move(order)),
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
      order_.split = splits_[task];
      order_.earlier_keys = earlier_keys_[task];
      tasks.push_back(pack_order(order_));
    }
    const std::vector<std::string> answers = cluster_.run(tasks);
    for (std::size_t at = 0; at < due.size(); ++at) {
      const TaskFault& fault = (results_[due[at]] = unpack_result(answers.at(at))).fault;
      if (!fault.message.empty()) throw Error(fault.kind, fault.message, fault.place);
    }
  }

  // The rules see only the rows that are kept, so they wait until the duplicates are settled.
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
      earlier = fmt::format("{}/earlier-{}-{}", order_.shared_folder, task, set);
      shared_.put(earlier, repeated);
      due.insert(task);
    }
  }

  Cluster& cluster_;
  Storage& shared_;
  TaskOrder order_;
  std::vector<std::string> splits_;
  std::size_t key_sets_;
  const Control& control_;
  std::vector<KeyFiles> earlier_keys_;
  std::vector<TaskResult> results_;
};

}  // namespace

Summary read_on_cluster(Cluster& cluster, const Contract& contract, const ReadJob& job,
                        const std::vector<std::string>& locations, CheckingSink& sink,
                        Sink* files) {
  auto* staged = dynamic_cast<StagedSink*>(files);
  if (files != nullptr && staged == nullptr) {
    throw Error(ErrorKind::kUsage, "only the local engine can write this kind of table");
  }
  SplitPlan plan = plan_splits(job, cluster.goal());
  sink.start(plan.schema);

  const auto shared = std::make_shared<const TaskFolder>(
      contract.table_path, staged != nullptr ? staged->folder() : contract.table_path + "/..");
  if (staged != nullptr && !shared->storage().is_local()) staged->uploads = shared;
  TaskOrder order = order_for(contract);
  order.locations = locations_for_tasks(locations);
  order.shared_folder = shared->path();
  if (staged != nullptr) order.format = staged->shape().format;
  TaskRounds rounds(cluster, shared->storage(), std::move(order), std::move(plan.splits),
                    sink.key_set_count(), *job.control);
  for (const TaskResult& result : rounds.run()) {
    job.control->throw_if_cancelled();
    sink.absorb(result.tally);
    replay_log(shared->storage(), result.rejects, *job.rejects);
    replay_log(shared->storage(), result.repairs, *job.repairs);
    if (staged != nullptr) staged->adopt(result.folder, result.files);
  }
  return plan.summary;
}

}  // namespace cleave
