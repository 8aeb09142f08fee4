#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"

namespace cleave {

/// Fills in environment variables, and keeps their values out of messages.
class Secrets {
 public:
  /// Replaces `${NAME}` and `${NAME:-default}`; `$${` is `${`. Throws a usage error for a variable
  /// that is not set. With `public_text`, as for a local path, `hide` will leave the values alone.
  std::string substitute(std::string_view text, bool public_text = false);

  /// Replaces each value in `text` with its `${NAME}`, even one that was cut short with "…".
  [[nodiscard]] std::string hide(std::string text) const;
  [[nodiscard]] Error hide(const Error& error) const {
    return {error.kind(), hide(error.what()), error.place()};
  }

  [[nodiscard]] bool empty() const { return values_.empty(); }

  /// The secrets whose values occur in `text`.
  [[nodiscard]] Secrets only_in(std::string_view text) const;

  friend void each_member(auto& visit, Secrets& secrets) { visit(secrets.values_); }

 private:
  std::vector<std::pair<std::string, std::string>> values_;  // With their `${NAME}`; longest first.
};

}  // namespace cleave
