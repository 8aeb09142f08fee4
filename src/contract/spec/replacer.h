#pragma once

#include <re2/re2.h>

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

/// Replaces every match of a pattern. Most values hold none, and most patterns are one class of
/// characters, so both cases are settled without the regular-expression engine. Threads share one.
class Replacer {
 public:
  /// In `replacement`, `$1` and `\1` are a group, and `\$` and `\\` those characters. Throws a
  /// usage error.
  Replacer(const std::string& pattern, std::string_view replacement);

  /// Returns false, and leaves `out` undefined, if `text` stays as it is.
  bool replace(std::string_view text, std::string& out) const;

 private:
  void find_first_bytes(const std::string& pattern);
  void find_character_class(const std::string& pattern);
  bool replace_runs(std::string_view text, std::string& out) const;

  std::vector<std::unique_ptr<RE2>> engines_;  // Copies, since each has a lock.
  std::string rewrite_;                        // As RE2 spells it.

  bool needs_first_byte_ = false;  // Matches start in `first_` to `first_ + span_`.
  unsigned char first_ = 0;
  unsigned char span_ = 0;

  std::size_t shortest_run_ = 0;  // Not zero if a match is a run of `members_`.
  std::size_t longest_run_ = 0;
  std::array<bool, 256> members_{};
};

}  // namespace cleave
