#pragma once

#include <re2/filtered_re2.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::incidents {

/// A set of regular expressions that few texts match. Each runs only on a text that holds one of
/// its literals. Letter case is ignored, and `^` and `$` match at every line. Threads share one.
class Patterns {
 public:
  static constexpr std::size_t kMost = 64;

  /// Takes groups of alternatives. Requires that `syntax_error_in` finds nothing in any.
  explicit Patterns(const std::vector<std::vector<std::string>>& groups);

  /// What is wrong with `pattern`, or empty.
  static std::string syntax_error_in(const std::string& pattern);

  /// A bit for each group of which a pattern is found in `text`.
  [[nodiscard]] std::uint64_t find(std::string_view text) const;

 private:
  /// Four bytes of a literal, in lower case, from one of its first four offsets.
  struct Gram {
    std::uint32_t bytes;
    std::uint32_t offset;
    int literal;
  };

  [[nodiscard]] std::vector<int> literals_in(std::string_view text) const;

  re2::FilteredRE2 filter_;
  std::vector<std::uint64_t> bits_;
  std::vector<std::string> literals_;
  std::vector<int> assumed_literals_;  ///< Not ASCII, so they are assumed to occur.
  std::vector<int> always_run_;
  std::vector<Gram> grams_;
  std::array<bool, 1 << 14> may_be_gram_{};
};

}  // namespace cleave::incidents
