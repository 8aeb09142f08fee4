#include "contract/cluster/executors.h"

#include <algorithm>
#include <numeric>

#include "contract/cluster/file_tasks.h"
#include "contract/cluster/read_task.h"
#include "read/listing.h"

namespace cleave {
namespace {

void unwrap_results(TaskList& outcomes) {
  for (std::string& packed : outcomes) {
    auto [error, result] = unpack<TaskOutcome>(packed);
    if (!error.message.empty()) throw Error(error.kind, error.message, error.place);
    packed = std::move(result);
  }
}

}  // namespace

Executors::Executors(Cluster& cluster, const Contract& contract, FileQuestions& questions)
    : cluster_(cluster), contract_(contract), questions_(questions) {
  questions.use_tasks([this] { run_with_questions({}); });
  questions.search = [this](const std::string& location) {
    return locate_with_tasks(
        location, /*may_be_empty=*/false, [this] { return goal().parallelism; },
        std::bind_front(&Executors::run_surveys, this));
  };
}

TaskList Executors::run_surveys(TaskList tasks) {
  for (std::string& one : tasks) one = task(SurveyInputs{std::move(one)});
  TaskList answers = run(tasks);
  for (std::string& answer : answers) answer = unpack<std::string>(answer);
  return answers;
}

const SplitGoal& Executors::goal() {
  if (!goal_) goal_ = cluster_.goal();
  return *goal_;
}

void Executors::open_folder(StagedSink* sink) {
  const std::string& table = contract_.table_path;
  if (!folder_)
    folder_ = std::make_shared<TaskFolder>(table, sink != nullptr ? sink->folder() : table + "/..");
  if (sink != nullptr && !folder_->storage().is_local()) sink->uploads = folder_;
}

const std::string& Executors::packed_setup() {
  if (!setup_.empty()) return setup_;
  TaskSetup setup = setup_for(contract_);
  if (folder_) setup.shared_folder = folder_->path();
  return setup_ = pack(std::move(setup));
}

TaskList Executors::run(const TaskList& tasks) {
  setup_.clear();
  if (tasks.empty()) return {};
  TaskList results = cluster_.run(tasks);
  unwrap_results(results);
  return results;
}

// The questions go first, since the hash of a large file may be the job's longest task.
TaskList Executors::run_with_questions(TaskList tasks) {
  const QuestionTasks asked(*this, questions_.take_open());
  const auto count = std::ssize(asked.tasks());
  tasks.insert(tasks.begin(), asked.tasks().begin(), asked.tasks().end());
  TaskList results = run(tasks);
  asked.note_answers(std::span(results).first(count), questions_);
  results.erase(results.begin(), results.begin() + count);
  return results;
}

std::vector<TaskList> Executors::shuffle(const std::vector<TaskList>& stages) {
  setup_.clear();
  std::vector<TaskList> results = cluster_.shuffle(stages);
  std::ranges::for_each(results, unwrap_results);
  return results;
}

std::vector<ItemRange> Executors::share_out(std::span<const std::uint64_t> sizes,
                                            const std::function<bool(std::size_t)>& joins_last) {
  constexpr std::uint64_t kCostOfOpening = 16 << 10;
  std::vector<ItemRange> ranges;
  if (sizes.empty()) return ranges;
  const std::uint64_t total =
      std::reduce(sizes.begin(), sizes.end(), sizes.size() * kCostOfOpening);
  const std::uint64_t share = std::min(
      std::max(total / std::max(goal().parallelism, 1U), goal().least_bytes), goal().most_bytes);
  std::uint64_t taken = 0;
  for (std::size_t at = 0; at < sizes.size(); ++at) {
    const std::uint64_t cost = sizes[at] + kCostOfOpening;
    if (at == 0 || (taken + cost / 2 > share && !(joins_last && joins_last(at)))) {
      ranges.push_back({at, 0});
      taken = 0;
    }
    ++ranges.back().count;
    taken += cost;
  }
  return ranges;
}

std::vector<ItemRange> Executors::share_out(std::span<const DataFile* const> files) {
  std::vector<std::uint64_t> sizes;
  for (const DataFile* file : files) sizes.push_back(file->size);
  return share_out(sizes);
}

std::size_t Executors::comparing_tasks(std::uint64_t keys, std::size_t senders) {
  constexpr std::uint64_t kKeysPerTask = 8 << 20;  // They fit in the default memory for keys.
  return std::max<std::size_t>(std::min<std::size_t>(goal().parallelism, senders),
                               keys / kKeysPerTask + 1);
}

std::string Executors::join_files(std::vector<FileToJoin> files) {
  std::erase_if(files, [](const FileToJoin& file) { return file.path.empty(); });
  if (files.empty()) return "";
  if (files.size() == 1 && files[0].line_shift == 0) return files[0].path;
  return unpack<std::string>(run({task(JoinFiles{std::move(files)})}).at(0));
}

std::uint64_t estimated_rows(std::span<const DataFile* const> files) {
  constexpr std::uint64_t kUsualRowBytes = 32;
  std::uint64_t rows = 0;
  for (const DataFile* file : files) rows += file->rows.value_or(file->size / kUsualRowBytes);
  return rows;
}

}  // namespace cleave
