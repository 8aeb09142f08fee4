// `run_task` of cluster.h.
#include "contract/cluster/copy_tasks.h"
#include "contract/cluster/file_tasks.h"
#include "contract/cluster/key_tasks.h"
#include "contract/cluster/merge_tasks.h"
#include "contract/cluster/read_task.h"
#include "contract/privacy/redactor.h"
#include "core/limit_watch.h"
#include "io/remote/task_packing.h"

namespace cleave {
namespace {

template <typename Work, typename... Others>
std::string run_one_of(const TaskRequest& request, TaskAttempt& attempt) {
  if (request.kind == Work::kName) return pack(unpack<Work>(request.work).run(attempt));
  if constexpr (sizeof...(Others) > 0) return run_one_of<Others...>(request, attempt);
  refuse_archive();
}

std::string attempt_task(const TaskRequest& request, TaskAttempt& attempt) {
  try {
    std::string result =
        run_one_of<AnswerQuestions, SurveyInputs, ReadSplit, JoinFiles, SendReadKeys, SendTableKeys,
                   FindRepeats, ListRepeats, SendRecordKeys, SendRowKeys, SendTombstones,
                   MatchRecords, WriteRecords, ListDroppedRows, CopyFiles>(request, attempt);
    attempt.finish();
    return result;
  } catch (const Error& error) {
    throw Redactor(attempt.contract).error(error);
  }
}

}  // namespace

std::string run_task(std::string_view task, unsigned threads, Shuffle& shuffle, Control& control) {
  const auto request = unpack_with_tokens<TaskRequest>(task);
  const auto setup = unpack<TaskSetup>(request.setup);
  LimitWatch limits(std::nullopt, setup.memory, control);
  try {
    TaskAttempt attempt(setup, threads, shuffle, control);
    return pack(TaskOutcome{.result = attempt_task(request, attempt)});
  } catch (const Error& error) {
    SentError failure{error.kind(), setup.secrets.hide(error.what()), error.place()};
    if (const std::string limit = limits.end(); !limit.empty()) {
      failure = {ErrorKind::kIo, limit};
    } else if (failure.kind == ErrorKind::kIo || failure.kind == ErrorKind::kCancelled) {
      const std::string& file = failure.place.file;
      const bool is_own = !setup.shared_folder.empty() && file.starts_with(setup.shared_folder);
      const bool is_unseen = file.starts_with('/') && !is_own && !path_exists(file);
      throw Error(failure.kind, is_unseen ? cannot_see_message(file) : failure.message,
                  failure.place);
    }
    return pack(TaskOutcome{.error = std::move(failure)});
  }
}

}  // namespace cleave
