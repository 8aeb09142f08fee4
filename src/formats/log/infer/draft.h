#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/log/grammar.h"
#include "formats/log/steps.h"

/// The stages of `infer_grammar`. The timestamp and the level are found first, and what stands
/// before them is a header's outline. What follows is header only as long as it looks the part.
namespace cleave::log_draft {

/// Longer runs of marks are no part of a layout, and would make a line costly to match.
inline constexpr std::size_t kMostMarks = 16;

inline bool is_share(std::size_t some, double share, std::size_t all) {
  return some > 0 && static_cast<double>(some) >= share * static_cast<double>(all);
}

/// A step whose column is not chosen yet, with its text in each sampled line that has it.
struct Part {
  LogStep step;
  std::vector<std::string_view> values;
  char opener = 0;
  std::string name;  ///< If the layout tells it.

  /// Whether `test` holds for at least this share of the values, and there are any.
  [[nodiscard]] bool mostly(const auto& test, double share = 0.8) const {
    return !values.empty() && static_cast<double>(std::ranges::count_if(values, test)) >=
                                  share * static_cast<double>(values.size());
  }
  [[nodiscard]] bool is_constant() const {
    return mostly([&](std::string_view value) { return value == values[0]; }, 1);
  }
};

/// A header in the making, and how far it has come in each of its lines.
struct Draft {
  std::vector<Part> parts;
  std::vector<StepCursor> cursors;
};

/// A timestamp or a level, and its place in a line.
struct Anchor {
  LogStep::Kind kind;
  std::size_t at = 0;
  std::size_t size = 0;
};

struct MarkedLine {
  std::string_view text;
  std::vector<Anchor> anchors;  ///< From left to right.
};

/// The lines grouped by their outline up to the last anchor, largest group first. With `is_whole`
/// the outline runs to the end of the line, as that of an access log does.
std::vector<Draft> outline(std::span<const MarkedLine> lines, bool is_whole = false);

/// Adds the marks after the last anchor, and the fields that most lines have after them.
void extend(Draft& draft);

/// Adds syslog's host and tag, if most lines go on with them.
bool extend_as_syslog(Draft& draft, bool has_syslog_stamp);

/// Gives each part a column of `grammar`, by what its values look like.
LogHeader name_parts(Draft draft, LogGrammar& grammar);

/// Makes `grammar` one of logfmt, if `bodies` are mostly pairs.
bool add_keys(std::span<const std::string_view> bodies, const LogClock& clock, LogGrammar& grammar);

bool is_dotted_name(std::string_view word);  ///< com.example.Users, my::module
bool is_exception_name(std::string_view word);
bool is_caller(std::string_view word);   ///< server.go:42
bool is_request(std::string_view text);  ///< GET /index.html HTTP/1.1
/// The `traceId=` or `pid ` that all of a part's values start with, if they have no other key.
std::string common_key(const Part& part);

}  // namespace cleave::log_draft
