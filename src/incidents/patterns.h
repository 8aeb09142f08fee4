#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class FilteredRE2;
}

namespace cleave::incidents {

/// Regular expressions that few texts match, so each runs only where a literal that it needs
/// occurs. Letter case is ignored, and `^` and `$` match at every line. Threads share one.
class Patterns {
 public:
  static constexpr std::size_t kMost = 64;

  /// Takes groups of alternatives. Requires that `fault_in` finds nothing in any.
  explicit Patterns(const std::vector<std::vector<std::string>>& groups);
  ~Patterns();

  /// What is wrong with `pattern`, or empty.
  static std::string fault_in(const std::string& pattern);

  /// A bit for each group of which a pattern is found in `text`.
  [[nodiscard]] std::uint64_t find(std::string_view text) const;

 private:
  /// Four bytes of a literal, folded, from one of its first four offsets.
  struct Gram {
    std::uint32_t bytes;
    std::uint32_t offset;
    int literal;
  };

  [[nodiscard]] std::vector<int> literals_in(std::string_view text) const;

  std::unique_ptr<re2::FilteredRE2> filter_;
  std::vector<std::uint64_t> bits_;
  std::vector<std::string> literals_;
  std::vector<int> assumed_literals_;  ///< Those beyond ASCII, whose case the search cannot fold.
  std::vector<int> always_run_;
  std::vector<Gram> grams_;
  std::array<bool, 1 << 14> may_be_gram_{};
};

}  // namespace cleave::incidents
