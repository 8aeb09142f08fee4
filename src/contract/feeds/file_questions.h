#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "contract/spec/contract.h"
#include "core/serialization.h"
#include "table/inputs.h"

namespace cleave {

/// Answers the questions about a file that may take a read of all of it, such as its hash. In a run
/// on a cluster, tasks answer them, so that the driver reads no more than samples.
///
/// A question is a struct that core/serialization.h can pack. It has a `kName`, and answers itself
/// when called with `(input, contract, control)`. cluster/file_tasks.cc lists all of them.
class FileQuestions {
 public:
  struct Question {
    Input* input = nullptr;
    std::string name;
    std::string packed;

    auto operator<=>(const Question&) const = default;
  };

  struct Answer {
    std::string packed;
    std::optional<Error> error;
  };

  FileQuestions(const Contract& contract, Control& control)
      : contract_(contract), control_(control) {}

  /// Returns the answer, or throws the error that reading the file gave. Within `for_each`, `input`
  /// must outlive the loop.
  template <typename Asked>
  auto ask(Input& input, const Asked& asked) {
    using Result = decltype(asked(input, contract_, control_));
    if (!is_for_tasks(input)) return asked(input, contract_, control_);
    return unpack<Result>(answer_to({&input, std::string(Asked::kName), pack(asked)}));
  }

  /// Lets the next job take along a question that the next `for_each` will ask.
  template <typename Asked>
  void ask_ahead(Input& input, const Asked& asked) {
    if (is_for_tasks(input)) open_.push_back({&input, std::string(Asked::kName), pack(asked)});
  }

  /// `parallel_for`, in which one job answers the questions of all items. An item stops at a
  /// question that is still open and starts again later, so `work` must ask before it acts.
  void for_each(unsigned threads, std::size_t count, const std::function<void(std::size_t)>& work);

  [[nodiscard]] bool uses_tasks() const { return send_ != nullptr; }

  /// Lists the inbox with the help of tasks. It is empty without a cluster.
  SearchLocation search;

  /// For the cluster. `send` must call `note_answer` for each of `take_open`.
  void use_tasks(std::function<void()> send) { send_ = std::move(send); }
  std::vector<Question> take_open() { return std::exchange(open_, {}); }
  void note_answer(Question question, Answer answer) {
    answers_[std::move(question)] = std::move(answer);
  }

 private:
  struct StillOpen final : std::exception {
    explicit StillOpen(Question asked) : question(std::move(asked)) {}
    Question question;
  };

  [[nodiscard]] bool is_for_tasks(const Input& input) const;
  std::string answer_to(const Question& question);

  const Contract& contract_;
  Control& control_;
  std::function<void()> send_;
  bool is_in_loop_ = false;
  std::vector<Question> open_;
  std::map<Question, Answer> answers_;  // Until the loop ends, since a file may change.
};

/// For a function that wants to share an input which outlives its call.
inline std::shared_ptr<Input> borrowed(Input& input) { return {std::shared_ptr<Input>(), &input}; }

}  // namespace cleave
