#include "contract/feeds/file_questions.h"

#include <numeric>

#include "core/pipeline.h"
#include "io/archive/archive.h"

namespace cleave {

// No task can open a pipe, or the driver's standard input.
bool FileQuestions::is_for_tasks(const Input& input) const {
  const Input& file = outermost(input);
  return uses_tasks() && file.stored_size() && (file.local_file() == nullptr || file.file_status());
}

std::string FileQuestions::answer_to(const Question& question) {
  if (!is_in_loop_) {
    std::string packed;
    for_each(1, 1, [&](std::size_t /*at*/) { packed = answer_to(question); });
    return packed;
  }
  const auto found = answers_.find(question);
  if (found == answers_.end()) throw StillOpen(question);
  if (const std::optional<Error>& error = found->second.error) throw Error(*error);
  return found->second.packed;
}

void FileQuestions::for_each(unsigned threads, std::size_t count,
                             const std::function<void(std::size_t)>& work) {
  const auto end_loop = [](FileQuestions* self) {
    self->is_in_loop_ = false;
    self->answers_.clear();
  };
  const std::unique_ptr<FileQuestions, decltype(end_loop)> loop(this);
  is_in_loop_ = true;
  std::vector<std::size_t> due(count);
  std::iota(due.begin(), due.end(), 0);
  while (!due.empty()) {
    if (!open_.empty()) send_();
    std::vector<std::optional<Question>> asked(due.size());
    parallel_for(threads, due.size(), [&](std::size_t at) {
      try {
        work(due[at]);
      } catch (StillOpen& open) {
        asked[at] = std::move(open.question);
      }
    });
    std::vector<std::size_t> again;
    for (std::size_t at = 0; std::optional<Question>& question : asked) {
      const std::size_t item = due[at++];
      if (!question) continue;
      again.push_back(item);
      open_.push_back(*std::move(question));
    }
    due = std::move(again);
  }
}

}  // namespace cleave
