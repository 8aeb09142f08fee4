// Tasks that work on whole files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "contract/cluster/executors.h"

namespace cleave {

/// Answers some of `FileQuestions`.
struct AnswerQuestions {
  static constexpr std::string_view kName = "answer questions";

  /// A file as the driver found it.
  struct File {
    std::string name;
    std::string location;  ///< Finds it from any working directory.
    std::uint64_t stored_size = 0;
    std::string stamp;
    std::uint64_t inode = 0;

    friend void each_member(auto& visit, File& file) {
      visit(file.name, file.location, file.stored_size, file.stamp, file.inode);
    }
  };

  struct Question {
    File file;
    std::string member;  ///< Set if the file is an archive, and the question is about this member.
    std::string name;
    std::string packed;

    friend void each_member(auto& visit, Question& own) {
      visit(own.file, own.member, own.name, own.packed);
    }
  };

  struct Answer {
    std::string packed;
    SentError error;
    std::string
        if_unseen;  ///< The run's error if the driver sees the file, since the task did not.

    friend void each_member(auto& visit, Answer& own) {
      visit(own.packed, own.error, own.if_unseen);
    }
  };

  std::vector<Question> questions;

  std::vector<Answer> run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, AnswerQuestions& own) { visit(own.questions); }
};

/// Shares out questions among tasks, and takes their results.
class QuestionTasks {
 public:
  QuestionTasks(Executors& executors, std::vector<FileQuestions::Question> questions);

  [[nodiscard]] const TaskList& tasks() const { return tasks_; }
  void note_answers(std::span<const std::string> results, FileQuestions& asker) const;

 private:
  std::vector<FileQuestions::Question> questions_;
  TaskList tasks_;
};

/// Writes shared files one after another into a new one, and returns its path.
struct JoinFiles {
  static constexpr std::string_view kName = "join files";
  std::vector<FileToJoin> files;

  std::string run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, JoinFiles& own) { visit(own.files); }
};

}  // namespace cleave
