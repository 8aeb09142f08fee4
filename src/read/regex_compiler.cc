#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "core/strings.h"
#include "read/regex_program.h"

namespace cleave {
namespace {

/// Reads the common part of RE2's syntax. Which characters an atom accepts is asked of RE2.
class RegexCompiler {
 public:
  explicit RegexCompiler(std::string_view pattern) : rest_(pattern) {}

  std::optional<RegexProgram> compile() && {
    for (const std::string_view flags : {"(?i)", "(?s)", "(?is)", "(?si)"}) {
      if (take(flags)) flags_ += flags;
    }
    // Even ASCII letters fold to others: `k` matches the Kelvin sign.
    folds_case_ = program_.ascii_only = flags_.find('i') != std::string::npos;
    Fragment whole = alternatives(0);
    if (!supported_) return std::nullopt;
    program_.steps = std::move(whole.steps);
    program_.steps.push_back({.kind = RegexStep::kAccept});
    find_followers();
    return std::move(program_);
  }

 private:
  static constexpr std::size_t kMostSteps = 4000;
  static constexpr int kMostDepth = 32;

  struct Fragment {
    void append(const Fragment& other) {
      steps.insert(steps.end(), other.steps.begin(), other.steps.end());
      may_be_empty = may_be_empty && other.may_be_empty;
    }
    [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(steps.size()); }

    std::vector<RegexStep> steps;
    bool may_be_empty = true;
  };

  struct Repetition {
    std::uint32_t least = 0;
    std::uint32_t most = RegexStep::kUnbounded;
    bool lazy = false;
  };

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  void require(bool condition) {
    if (condition) return;
    supported_ = false;
    rest_ = {};
  }

  // NOLINTBEGIN(misc-no-recursion): kMostDepth bounds it.
  Fragment alternatives(int depth) {
    require(depth <= kMostDepth);
    Fragment result = sequence(depth);
    while (take("|")) {
      const Fragment other = sequence(depth);
      result.steps.insert(result.steps.begin(),
                          {.kind = RegexStep::kBranch, .jump = result.size() + 2});
      result.steps.push_back({.kind = RegexStep::kJump, .jump = other.size() + 1});
      const bool may_be_empty = result.may_be_empty || other.may_be_empty;
      result.append(other);
      result.may_be_empty = may_be_empty;
      require(result.steps.size() <= kMostSteps);
    }
    return result;
  }

  Fragment sequence(int depth) {
    Fragment result;
    bool after_literal = false;
    while (!rest_.empty() && rest_.front() != '|' && rest_.front() != ')') {
      const bool is_group = take("(");
      const Fragment next = is_group ? repeated(group(depth)) : atom();
      const bool is_literal = !is_group && next.steps.front().kind == RegexStep::kLiteral;
      if (is_literal && after_literal) {
        result.steps.back().text += next.steps.front().text;
      } else {
        result.append(next);
      }
      after_literal = is_literal;
      require(result.steps.size() <= kMostSteps);
    }
    return result;
  }

  Fragment group(int depth) {
    const bool captures = !take("?:");
    if (captures && (take("?P<") || take("?<"))) rest_.remove_prefix(rest_.find('>') + 1);
    require(!rest_.starts_with('?'));
    const std::uint32_t slot = captures ? 2 * groups_++ : 0;
    Fragment body = alternatives(depth + 1);
    require(take(")"));
    if (captures) {
      body.steps.insert(body.steps.begin(), {.kind = RegexStep::kSave, .index = slot});
      body.steps.push_back({.kind = RegexStep::kSave, .index = slot + 1});
    }
    return body;
  }
  // NOLINTEND(misc-no-recursion)

  Fragment repeated(Fragment body) {
    const std::optional<Repetition> times = repetition();
    if (!times) return body;
    const bool loops = times->most == RegexStep::kUnbounded;
    const std::size_t copies = loops ? times->least + 1 : times->most;
    // Engines differ on what a repeated empty match captures.
    require((times->most == 1 || !body.may_be_empty) && copies * body.steps.size() <= kMostSteps);
    Fragment result;
    for (std::size_t copy = 0; copy < copies && supported_; ++copy) {
      if (copy >= times->least) {
        const auto to_end = static_cast<std::int32_t>(copies - copy) * (body.size() + 1);
        result.steps.push_back(
            {.kind = RegexStep::kBranch, .lazy = times->lazy, .jump = loops ? to_end + 1 : to_end});
      }
      result.append(body);
    }
    if (loops) result.steps.push_back({.kind = RegexStep::kJump, .jump = -body.size() - 1});
    result.may_be_empty = times->least == 0 || body.may_be_empty;
    return result;
  }

  std::optional<Repetition> repetition() {
    Repetition times;
    if (take("+")) {
      times.least = 1;
    } else if (take("?")) {
      times.most = 1;
    } else if (rest_.size() > 1 && is_digit(rest_[1]) && take("{")) {
      times.least = times.most = number();
      if (take(",")) times.most = rest_.starts_with('}') ? RegexStep::kUnbounded : number();
      require(take("}"));
    } else if (!take("*")) {
      return std::nullopt;
    }
    times.lazy = take("?");
    return times;
  }

  std::uint32_t number() {
    std::uint32_t value = 0;
    const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr;
    const std::string_view digits(rest_.data(), end);
    rest_.remove_prefix(digits.size());
    require(value <= 1000 && digits == std::to_string(value));  // RE2 takes `{01}` as text.
    return value;
  }

  Fragment atom() {
    const std::string_view source = rest_.substr(0, atom_size());
    rest_.remove_prefix(source.size());
    const std::optional<Repetition> times = repetition();
    if (source == "^" || source == "$") {
      require(!times);
      return {{{.kind = source == "^" ? RegexStep::kStart : RegexStep::kEnd}}};
    }
    if (source == "\\b") {
      require(!times);
      return {{{.kind = RegexStep::kWordEdge}}};
    }
    if (!supported_) return {{RegexStep()}};
    const bool is_escaped = source.starts_with('\\');
    const bool is_set =
        source == "." || source.starts_with('[') || (is_escaped && is_letter(source[1]));
    const bool has_cases = folds_case_ && (is_letter(source[0]) || (source[0] & 0x80) != 0);
    if (!is_set && !has_cases && !times) {
      return {{{.kind = RegexStep::kLiteral, .text = std::string(source.substr(is_escaped))}},
              false};
    }
    const Repetition run = times.value_or(Repetition{.least = 1, .most = 1});
    return {{{.kind = RegexStep::kRun,
              .lazy = run.lazy,
              .index = set_of(source),
              .least = run.least,
              .most = run.most}},
            run.least == 0};
  }

  /// The size of the character, escape or bracketed class that comes next.
  std::size_t atom_size() {
    std::size_t size = 1;
    if (rest_.front() == '[') return class_size();
    if (rest_.front() == '\\') {
      const char kind = rest_[1];
      if (kind == 'p' || kind == 'P' || kind == 'x') {
        return rest_[2] == '{' ? rest_.find('}') + 1 : 3 + (kind == 'x');
      }
      const bool is_word = is_letter(kind) || is_digit(kind);
      require(!is_word || std::string_view("bdDsSwWtrnfva").find(kind) != std::string_view::npos);
      return 2;
    }
    while (size < rest_.size() && (rest_[size] & 0xC0) == 0x80) ++size;
    return size;
  }

  std::size_t class_size() {
    std::size_t size = rest_[1] == '^' ? 2 : 1;
    do {
      if (rest_.substr(size).starts_with("[:")) {
        const std::size_t end = rest_.find(":]", size + 2);
        require(end != std::string_view::npos && rest_[size - 1] != '-');
        size = end + 2;
      } else {
        size += rest_[size] == '\\' ? 2 : 1;
      }
    } while (size < rest_.size() && rest_[size] != ']');
    return size + 1;
  }

  std::uint32_t set_of(std::string_view source) {
    const auto [entry, is_new] = set_indexes_.try_emplace(source, program_.sets.size());
    if (!is_new) return entry->second;
    const RE2 atom(flags_ + std::string(source), RE2::Quiet);
    require(atom.ok());
    CharacterSet& set = program_.sets.emplace_back();
    for (std::size_t byte = 0; byte < 0x80; ++byte) {
      set.has[byte] = RE2::FullMatch(std::string(1, static_cast<char>(byte)), atom);
    }
    // An atom that names nothing beyond ASCII holds all other characters or none.
    static const RE2 kNamesMore(R"([^\x00-\x7F]|\\[pP0-7]|\\x[^0-7])");
    program_.ascii_only = program_.ascii_only || RE2::PartialMatch(source, kNamesMore);
    std::fill(set.has.begin() + 0x80, set.has.end(), RE2::FullMatch("é", atom));
    if (std::ranges::count(set.has, false) == 1) {
      set.only_stop = static_cast<int>(std::ranges::find(set.has, false) - set.has.begin());
    }
    return entry->second;
  }

  void find_followers() {
    for (auto run = program_.steps.begin(); run != program_.steps.end(); ++run) {
      if (run->kind != RegexStep::kRun) continue;
      auto next = run + 1;
      while (next->kind == RegexStep::kSave) ++next;
      if (next->kind == RegexStep::kLiteral)
        run->follower = static_cast<std::uint8_t>(next->text[0]);
      run->final = run->least == run->most || next->kind == RegexStep::kAccept ||
                   next->kind == RegexStep::kEnd ||
                   (run->follower >= 0 && !program_.sets[run->index].has[run->follower]);
      if (run->final) run->lazy = false;
    }
  }

  std::string_view rest_;
  std::string flags_;
  bool folds_case_ = false;
  RegexProgram program_;
  std::map<std::string_view, std::uint32_t> set_indexes_;
  std::uint32_t groups_ = 0;
  bool supported_ = true;
};

}  // namespace

std::optional<RegexProgram> compile_regex_program(std::string_view pattern) {
  return RegexCompiler(pattern).compile();
}

}  // namespace cleave
