#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cleave {

/// Rewrites a column's text before it is converted. Threads share one.
class Cleaner {
 public:
  virtual ~Cleaner() = default;

  /// Returns the cleaned `text`; no value is null. The result may view `text`, `scratch` or the
  /// cleaner itself, and is copied before the next call.
  [[nodiscard]] virtual std::optional<std::string_view> clean(std::optional<std::string_view> text,
                                                              std::string& scratch) const = 0;
};

}  // namespace cleave
