#include "contract/cluster/file_tasks.h"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <mutex>

#include "contract/checks/totals.h"
#include "contract/feeds/files/questions.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "io/archive/archive.h"
#include "io/local/local_input.h"
#include "io/locations.h"
#include "io/url.h"

namespace cleave {
namespace {

template <typename Asked, typename... Others>
std::string answer_one_of(const AnswerQuestions::Question& question, Input& input,
                          TaskAttempt& attempt) {
  if (question.name == Asked::kName)
    return pack(unpack<Asked>(question.packed)(input, attempt.contract, attempt.control));
  if constexpr (sizeof...(Others) > 0) return answer_one_of<Others...>(question, input, attempt);
  refuse_archive();
}

[[noreturn]] void refuse_replaced(const std::string& name) {
  throw Error(ErrorKind::kIo, visible(name) + " was replaced while it was being read; try again",
              {.file = name});
}

// It gives the bytes that the driver's own input would: none that the file has gained since.
std::shared_ptr<Input> local_file_as_found(const AnswerQuestions::File& file) {
  FoundFile found{file.location};
  if (::stat(file.location.c_str(), &found.status) != 0) throw_errno("open", file.name);
  found.status.st_size = static_cast<off_t>(file.stored_size);
  auto input = local_input(found);
  // Some mounts number their files differently on each machine.
  if (found.status.st_ino != file.inode && input->stamp() != file.stamp) refuse_replaced(file.name);
  input->rename(file.name);
  return input;
}

// Finds the files of a task's questions, and lists each archive among them once.
class AskedFiles {
 public:
  explicit AskedFiles(TaskAttempt& attempt)
      : control_(&attempt.control), archives_(attempt.contract.reading.thread_count(), control_) {
    for (const LocatedFile& file : locate_files(attempt.setup.locations, control_, true))
      listed_.emplace(file.input->name(), file.input);
  }

  std::shared_ptr<Input> find(const AnswerQuestions::Question& question) {
    if (question.member.empty()) return find(question.file);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Input>& archive = opened_[question.file.name];
    if (!archive) archive = find(question.file);
    auto member = archives_.find(archive, question.member);
    if (!member) refuse_replaced(question.file.name);
    return member;
  }

 private:
  [[nodiscard]] std::shared_ptr<Input> find(const AnswerQuestions::File& file) const {
    if (!is_remote(file.location)) return local_file_as_found(file);
    const auto listed = listed_.find(file.name);
    auto input = listed != listed_.end() ? listed->second
                                         : locate_files({&file.location, 1}, control_).at(0).input;
    if (input->stored_size() != file.stored_size || input->stamp() != file.stamp)
      refuse_replaced(file.name);
    return input;
  }

  const Control* control_;
  Archives archives_;
  std::map<std::string, std::shared_ptr<Input>> listed_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Input>> opened_;
};

AnswerQuestions::Question for_task(const FileQuestions::Question& question) {
  const Input& file = outermost(*question.input);
  const LocalFile* local = file.local_file();
  return {
      {.name = file.name(),
       .location = local != nullptr ? std::filesystem::absolute(local->path).string() : file.name(),
       .stored_size = file.stored_size().value_or(0),
       .stamp = file.stamp(),
       .inode = local != nullptr ? local->identity.inode : 0},
      std::string(&file == question.input ? "" : whole_path(*question.input)),
      question.name,
      question.packed};
}

}  // namespace

// A file that cannot be read fails no task, since the feed may hold it back or wait for it.
std::vector<AnswerQuestions::Answer> AnswerQuestions::run(TaskAttempt& attempt) const {
  AskedFiles files(attempt);
  std::vector<Answer> answers(questions.size());
  parallel_for(attempt.contract.reading.thread_count(), questions.size(), [&](std::size_t at) {
    const Question& question = questions[at];
    try {
      answers[at].packed =
          answer_one_of<AskFingerprint, AskBodyFingerprint, AskChecksum, AskBoundary, AskIsLonger,
                        AskEndsInTrailer, AskStartOfTail, AskIsArchive, AskTotals>(
              question, *files.find(question), attempt);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      answers[at].error = {error.kind(), error.what(), error.place()};
      const std::string& path = question.file.location;
      if (!is_remote(path) && !path_exists(path)) answers[at].if_unseen = cannot_see_message(path);
    }
  });
  return answers;
}

QuestionTasks::QuestionTasks(Executors& executors, std::vector<FileQuestions::Question> questions)
    : questions_(std::move(questions)) {
  std::vector<std::uint64_t> sizes;
  for (const auto& question : questions_)
    sizes.push_back(question.input->stored_size().value_or(0));
  // Each task would decompress a solid archive from its start, so that stays in one task.
  const auto joins_last = [&](std::size_t at) {
    const Input* solid = solid_archive_of(*questions_[at].input);
    return solid != nullptr && solid == solid_archive_of(*questions_[at - 1].input);
  };
  for (const ItemRange& range : executors.share_out(sizes, joins_last)) {
    AnswerQuestions work;
    std::ranges::transform(range.of(questions_), std::back_inserter(work.questions), for_task);
    tasks_.push_back(executors.task(std::move(work)));
  }
}

void QuestionTasks::note_answers(std::span<const std::string> results, FileQuestions& asker) const {
  auto question = questions_.begin();
  for (const std::string& result : results) {
    for (auto& [packed, error, if_unseen] : unpack<std::vector<AnswerQuestions::Answer>>(result)) {
      if (!if_unseen.empty() && path_exists(outermost(*question->input).local_file()->path))
        throw Error(ErrorKind::kIo, if_unseen);
      FileQuestions::Answer answer{std::move(packed)};
      if (!error.message.empty()) answer.error.emplace(error.kind, error.message, error.place);
      asker.note_answer(*question++, std::move(answer));
    }
  }
}

std::string JoinFiles::run(TaskAttempt& attempt) const {
  const std::string joined = attempt.folder() + "/joined";
  const auto output = open_output(joined, &attempt.control);
  for (const FileToJoin& file : files) {
    std::string rest;
    read_shared_file(attempt.shared(), file.path, [&](std::string_view piece) {
      attempt.control.throw_if_cancelled();
      if (file.line_shift == 0) return output->append(piece);
      const std::size_t whole = piece.rfind('\n') + 1;
      if (whole > 0) {
        output->append(with_lines_shifted(rest.append(piece, 0, whole), file.line_shift));
        rest.clear();
      }
      rest += piece.substr(whole);
    });
  }
  output->finish();
  return attempt.share(joined);
}

}  // namespace cleave
