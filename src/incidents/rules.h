#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "incidents/patterns.h"

namespace cleave::incidents {

/// Names the cause of an error that matches `error`, if a record that matches `after` precedes it.
struct Rule {
  std::string name;
  std::string meaning;
  std::vector<std::string> error;
  std::vector<std::string> after;  ///< Empty if the error alone is enough.
  std::int64_t within = 0;         ///< Microseconds.
  /// Whether a precursor may be any line of the error's source that belongs to no trace.
  bool is_source_wide = true;
};

/// The rules, in the order in which they are tried. Bit N of either set of patterns is rule N.
struct Rules {
  /// The rules of `files`, the last file's first, and then the shipped ones. A name that a file
  /// uses hides the rules of that name that came before. Throws a usage error with the line.
  explicit Rules(const std::vector<std::string>& files);

  std::vector<Rule> list;
  Patterns errors;
  Patterns precursors;
};

/// Reads "1.5s", "250 ms" or "1h30m". A bare number counts in `unit`.
std::optional<double> milliseconds_in(std::string_view text, std::string_view unit);

/// Reads a time span as microseconds; a bare number is seconds. Nothing if it is not `kSpanWanted`.
std::optional<std::int64_t> parse_span(std::string_view text);
inline constexpr std::string_view kSpanWanted = "a time of up to a year, such as 500ms, 10s or 5m";

}  // namespace cleave::incidents
