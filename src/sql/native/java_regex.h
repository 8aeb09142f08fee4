#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/pcre2_api.h"

namespace cleave::sql::native {

/// A regular expression in Java's syntax, run by PCRE2. It holds its last match, so threads cannot
/// share one.
class JavaRegex {
 public:
  /// Throws a data error if `pattern` is wrong, or uses a part of Java's syntax that PCRE2 lacks.
  explicit JavaRegex(const std::string& pattern);

  /// Looks for the first match at or after byte `from`. Requires: `text` is valid UTF-8.
  bool find(std::string_view text, std::size_t from = 0);

  /// Looks for the match after the last one, in the same text.
  bool find_next(std::string_view text);

  [[nodiscard]] std::size_t group_count() const { return group_count_; }
  [[nodiscard]] std::size_t group_named(const std::string& name) const;

  // Of the last match.
  [[nodiscard]] std::size_t begin() const { return bounds_[0]; }
  [[nodiscard]] std::size_t end() const { return bounds_[1]; }
  /// Empty if the group took no part.
  [[nodiscard]] std::string_view group(std::string_view text, std::size_t number) const;

 private:
  PcreOwner<pcre2_code> code_{nullptr, pcre2_code_free};
  PcreOwner<pcre2_match_data> match_{nullptr, pcre2_match_data_free};
  PcreOwner<pcre2_match_context> context_{pcre2_match_context_create(nullptr),
                                          pcre2_match_context_free};
  PcreOwner<pcre2_jit_stack> stack_{nullptr, pcre2_jit_stack_free};
  std::string plain_;  // What to find, if the pattern is only text.
  std::size_t* bounds_ = nullptr;
  std::size_t group_count_ = 0;
};

/// Whether `pattern` has no metacharacters.
inline bool is_plain_text(std::string_view pattern) {
  return pattern.find_first_of(R"(\.$|()[{^?*+)") == std::string_view::npos;
}

}  // namespace cleave::sql::native
