#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

/// A node of a contract's YAML that knows where it was written.
struct Setting {
  enum class Kind : std::uint8_t { kNothing, kScalar, kList, kMap };

  Kind kind = Kind::kNothing;
  std::string key;      ///< In its map.
  std::string text;     ///< Of a scalar, with `${NAME}` filled in.
  std::string written;  ///< The same before that, and so free of secrets.
  std::vector<Setting> children;
  std::string source;      ///< A file, a host or `--set`.
  std::uint64_t line = 0;  ///< Zero if the source has none.
  std::string path;        ///< "target.mode", once it is checked.

  explicit operator bool() const { return kind != Kind::kNothing; }

  /// The child under `name`, or nothing.
  const Setting& operator[](std::string_view name) const;

  /// These four take a setting whose shape was checked.
  [[nodiscard]] std::string text_or(std::string_view absent) const;
  [[nodiscard]] bool flag_or(bool absent) const;
  [[nodiscard]] double number_or(double absent) const;
  [[nodiscard]] std::vector<std::string> texts() const;

  /// "feed.yaml:12: target.mode"
  [[nodiscard]] std::string origin() const;

  /// Throws a usage error that starts with the origin.
  [[noreturn]] void refuse(std::string_view why) const;
};

/// Reads a time such as 90s, 15m or 2h, if it is set. Throws a usage error for any other text.
std::optional<std::chrono::duration<double>> time_of(const Setting& setting,
                                                     bool may_be_zero = false);

/// Throws a usage error with the line.
Setting parse_yaml(std::string_view text, const std::string& source);

/// `a.b=value` as the map that it stands for.
Setting parse_assignment(std::string_view assignment);

/// Merges maps key by key and replaces all else. A map over a list picks items by their `name` or
/// their number from 0.
void lay_over(Setting& base, const Setting& change);

}  // namespace cleave
