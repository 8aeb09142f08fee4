#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

/// A regular expression that whole lines must match, compiled to machine code by PCRE2. Immutable,
/// so threads share one.
class LinePattern {
 public:
  /// Throws a usage error for a pattern that is wrong, too large or without groups.
  explicit LinePattern(std::string source);
  ~LinePattern();

  /// The groups that become columns: the named ones, or all if none has a name.
  [[nodiscard]] std::size_t columns() const { return groups_.size(); }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  friend class LineMatcher;
  struct Code;

  std::string source_;
  std::unique_ptr<Code> code_;
  std::vector<std::size_t> groups_;
  std::vector<std::string> names_;
};

/// Matches lines with a pattern, each in time linear in its length. One per thread.
class LineMatcher {
 public:
  enum class Result : std::uint8_t { kMatch, kNoMatch, kTooCostly };

  explicit LineMatcher(std::shared_ptr<const LinePattern> pattern);
  ~LineMatcher();

  /// Puts where column `n` starts and ends in `bounds[2n]` and `bounds[2n + 1]`. They are equal for
  /// a group that took no part. Requires: `line` is valid UTF-8.
  Result match(std::string_view line, std::span<std::uint32_t> bounds);

 private:
  struct State;

  Result match_without_backtracking(std::string_view line, std::span<std::uint32_t> bounds);

  std::shared_ptr<const LinePattern> pattern_;
  std::unique_ptr<State> state_;
};

}  // namespace cleave
