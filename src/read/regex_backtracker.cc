#include <algorithm>
#include <cstring>

#include "core/strings.h"
#include "read/regex_program.h"

namespace cleave {

/// The matching of one line. Its methods are inlined into `match`, so its state stays in registers.
class RegexBacktracker::Attempt {
 public:
  Attempt(const RegexProgram& program, std::string_view line, std::uint32_t* slots, Choice* choices)
      : sets_(program.sets.data()),
        line_(reinterpret_cast<const std::uint8_t*>(line.data())),
        size_(static_cast<std::uint32_t>(line.size())),
        slots_(slots),
        bottom_(choices),
        top_(choices),
        step_(program.steps.data()),
        budget_(kWorkPerByte * std::ssize(line) + std::ssize(program.steps)) {}

  Outcome run(const Choice* choices_end) {
    while (top_ != choices_end) {
      if (step_->kind == RegexStep::kAccept && at_ == size_) return Outcome::kMatch;
      if (take_step()) continue;
      if (!backtrack()) return Outcome::kNoMatch;
      if (budget_ < 0) break;
    }
    return Outcome::kGaveUp;
  }

 private:
  static constexpr std::int64_t kWorkPerByte = 16;

  bool take_step() {
    const RegexStep& step = *step_++;
    --budget_;
    switch (step.kind) {
      case RegexStep::kLiteral:
        return take_literal(step.text);
      case RegexStep::kRun:
        return take_run(step);
      case RegexStep::kSave:
        if (top_ != bottom_) *top_++ = {&step, slots_[step.index], 0};
        slots_[step.index] = at_;
        return true;
      case RegexStep::kBranch:
        *top_++ = {&step, at_, 0};
        if (step.lazy) step_ = &step + step.jump;
        return true;
      case RegexStep::kJump:
        step_ = &step + step.jump;
        return true;
      case RegexStep::kStart:
        return at_ == 0;
      case RegexStep::kEnd:
        return at_ == size_;
      case RegexStep::kWordEdge:
        return (at_ > 0 && is_word(at_ - 1)) != (at_ < size_ && is_word(at_));
      case RegexStep::kAccept:
        break;
    }
    return false;
  }

  [[nodiscard]] bool is_word(std::uint32_t at) const {
    const auto c = static_cast<char>(line_[at]);
    return is_letter(c) || is_digit(c) || c == '_';
  }

  bool take_literal(std::string_view text) {
    if (size_ - at_ < text.size()) return false;
    return std::ranges::all_of(text, [&](char c) {
      --budget_;
      return line_[at_++] == static_cast<std::uint8_t>(c);
    });
  }

  bool take_run(const RegexStep& step) {
    const CharacterSet& set = sets_[step.index];
    budget_ -= step.least;
    for (std::uint32_t count = 0; count < step.least; ++count) {
      if (!take_character(set)) return false;
    }
    if (step.least == step.most) return true;
    const std::uint32_t shortest = at_;
    if (step.lazy) return extend_lazily(step, step.most - step.least);
    if (step.most == RegexStep::kUnbounded) {
      at_ = end_of_run(set);
    } else {
      for (std::uint32_t left = step.most - step.least; left > 0 && take_character(set);) --left;
    }
    budget_ -= at_ - shortest;
    if (!step.final && at_ > shortest) *top_++ = {&step, at_, shortest};
    return true;
  }

  bool take_character(const CharacterSet& set) {
    if (at_ == size_ || !set.has[line_[at_]]) return false;
    if (line_[at_++] >= 0x80) {
      while (within_character()) ++at_;
    }
    return true;
  }

  [[nodiscard]] std::uint32_t end_of_run(const CharacterSet& set) const {
    if (set.only_stop >= 0) {
      const void* stop = std::memchr(line_ + at_, set.only_stop, size_ - at_);
      if (stop == nullptr) return size_;
      return static_cast<std::uint32_t>(static_cast<const std::uint8_t*>(stop) - line_);
    }
    std::uint32_t end = at_;
    while (end < size_ && set.has[line_[end]]) ++end;
    return end;
  }

  [[nodiscard]] bool within_character() const { return at_ < size_ && (line_[at_] & 0xC0) == 0x80; }

  [[nodiscard]] bool may_end_here(const RegexStep& run) const {
    return run.follower < 0 ? !within_character() : at_ < size_ && line_[at_] == run.follower;
  }

  /// Takes as few of `left` more characters as could do.
  bool extend_lazily(const RegexStep& run, std::uint32_t left) {
    for (; !may_end_here(run); --left, --budget_) {
      if (left == 0 || !take_character(sets_[run.index])) return false;
    }
    if (left > 0) *top_++ = {&run, at_, left};
    return true;
  }

  /// Gives back as few characters as could do.
  bool shorten(const RegexStep& run, std::uint32_t shortest) {
    do {
      if (at_ == shortest) return false;
      --at_;
      --budget_;
    } while (!may_end_here(run));
    *top_++ = {&run, at_, shortest};
    return true;
  }

  /// Goes on from the latest choice that has another way, if there is one.
  bool backtrack() {
    while (top_ != bottom_) {
      const Choice choice = *--top_;
      const RegexStep& step = *choice.step;
      if (step.kind == RegexStep::kSave) {
        slots_[step.index] = choice.at;
        continue;
      }
      at_ = choice.at;
      step_ = &step + 1;
      if (step.kind == RegexStep::kBranch) {
        if (!step.lazy) step_ = &step + step.jump;
        return true;
      }
      if (step.lazy ? take_character(sets_[step.index]) && extend_lazily(step, choice.limit - 1)
                    : shorten(step, choice.limit)) {
        return true;
      }
    }
    return false;
  }

  const CharacterSet* sets_;
  const std::uint8_t* line_;
  std::uint32_t size_;
  std::uint32_t* slots_;
  Choice* bottom_;
  Choice* top_;
  const RegexStep* step_;
  std::int64_t budget_;
  std::uint32_t at_ = 0;
};

[[gnu::flatten]] RegexBacktracker::Outcome RegexBacktracker::match(const RegexProgram& program,
                                                                   std::string_view line,
                                                                   std::span<std::uint32_t> slots) {
  if (program.ascii_only && std::ranges::any_of(line, [](char c) { return (c & 0x80) != 0; })) {
    return Outcome::kGaveUp;
  }
  std::ranges::fill(slots, kUnset);
  return Attempt(program, line, slots.data(), choices_.data())
      .run(choices_.data() + choices_.size());
}

}  // namespace cleave
