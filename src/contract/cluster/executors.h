#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "contract/cluster/task.h"
#include "contract/feeds/file_questions.h"
#include "io/remote/task_packing.h"
#include "table/model/task_folder.h"

namespace cleave {

/// The requests of one stage of a job, or their packed results.
using TaskList = std::vector<std::string>;

/// Consecutive items, which one task takes.
struct ItemRange {
  std::size_t first = 0;
  std::size_t count = 0;

  template <typename Item>
  [[nodiscard]] std::span<const Item> of(const std::vector<Item>& items) const {
    return std::span(items).subspan(first, count);
  }
};

struct FileToJoin {
  std::string path;
  std::uint64_t line_shift = 0;  ///< For a `RecordLogFile`: what to add to each record's line.

  friend void each_member(auto& visit, FileToJoin& own) { visit(own.path, own.line_shift); }
};

/// The driver's side of one attempt at a batch: it makes tasks, and has the cluster run them.
class Executors {
 public:
  /// From now on, tasks answer `questions`. Nothing is asked of `cluster` before it is needed.
  Executors(Cluster& cluster, const Contract& contract, FileQuestions& questions);
  Executors(const Executors&) = delete;
  Executors& operator=(const Executors&) = delete;

  [[nodiscard]] const Contract& contract() const { return contract_; }
  const SplitGoal& goal();

  /// Makes the folder in which tasks leave their files, unless there is one. `sink` is to adopt
  /// some of them, and is null in a dry run.
  void open_folder(StagedSink* sink);
  [[nodiscard]] const std::shared_ptr<const TaskFolder>& folder() const { return folder_; }

  /// A `RunSurveys`.
  TaskList run_surveys(TaskList tasks);

  /// Deletes the folder, unless a sink or a load still needs its uploads.
  void close_folder() { folder_.reset(); }

  template <typename Work>
  std::string task(Work work) {
    return pack_with_tokens(
        TaskRequest{packed_setup(), std::string(Work::kName), pack(std::move(work))});
  }

  /// These return each task's packed result, or throw the first task's error. The second also
  /// answers the questions that are open.
  TaskList run(const TaskList& tasks);
  TaskList run_with_questions(TaskList tasks);
  std::vector<TaskList> shuffle(const std::vector<TaskList>& stages);

  /// Shares out items of these sizes. No range starts at an item for which `joins_last` is true.
  std::vector<ItemRange> share_out(std::span<const std::uint64_t> sizes,
                                   const std::function<bool(std::size_t)>& joins_last = {});
  std::vector<ItemRange> share_out(std::span<const DataFile* const> files);

  /// How many tasks should compare `keys` keys, which `senders` tasks send.
  std::size_t comparing_tasks(std::uint64_t keys, std::size_t senders);

  /// Joins shared files in their order, and returns the path of the result. Files without a path
  /// are skipped, and the result is empty if all are.
  std::string join_files(std::vector<FileToJoin> files);

 private:
  const std::string& packed_setup();

  Cluster& cluster_;
  const Contract& contract_;
  FileQuestions& questions_;
  std::optional<SplitGoal> goal_;
  std::shared_ptr<const TaskFolder> folder_;
  std::string setup_;  // Of the job that is being made. The contract may change between jobs.
};

/// Adds up the rows of `files`, or guesses them where they are not recorded.
std::uint64_t estimated_rows(std::span<const DataFile* const> files);

}  // namespace cleave
