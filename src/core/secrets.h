#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cleave {

/// Fills in environment variables, and keeps their values out of what a run says.
class Secrets {
 public:
  /// Replaces `${NAME}` and `${NAME:-default}`; `$${` is `${`. Throws a usage error for a variable
  /// that is not set. Values are hidden later unless they are `public_text`, as a local path must
  /// be.
  std::string substitute(std::string_view text, bool public_text = false);

  /// `text` with each value spelled as its `${NAME}` again, even one that was cut short with "…".
  [[nodiscard]] std::string hide(std::string text) const;

  [[nodiscard]] bool empty() const { return values_.empty(); }

  /// Those whose values occur in `text`.
  [[nodiscard]] Secrets only_in(std::string_view text) const;

  friend void each_member(auto& visit, Secrets& secrets) { visit(secrets.values_); }

 private:
  std::vector<std::pair<std::string, std::string>> values_;  // With their stand-ins; longest first.
};

}  // namespace cleave
