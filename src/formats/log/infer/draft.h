#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "formats/log/steps.h"
#include "formats/log/words.h"

/// The stages of `infer_grammar`, which infer.cc puts in order. A header is the fields before a
/// line's message. Its timestamp and level are its anchors, and marks are the text between fields.
namespace cleave::log_draft {

using namespace log_words;
using Kind = LogStep::Kind;

inline constexpr std::size_t kMostMarks = 16;   // A longer run is a ruler, and slow to match.
inline constexpr std::size_t kMostHeaders = 4;  // Each line is tried against every one.
inline constexpr std::size_t kMostDraftedLines = 400;
inline constexpr double kMostly = 0.8;  // Leaves room for damaged and foreign lines.
inline constexpr double kHalf = 0.5;
inline constexpr double kAll = 1;

/// Whether `some` is not zero, and at least that share of `all`.
inline bool is_share(std::size_t some, double share, std::size_t all) {
  return some > 0 && static_cast<double>(some) >= share * static_cast<double>(all);
}
bool is_share_of(const auto& items, double share, const auto& test) {
  return is_share(std::ranges::count_if(items, test), share, items.size());
}

/// The share of lines that must match, with and without the first, which nearly always is a record.
struct FirstLineShare {
  double with;
  double without;

  [[nodiscard]] double given(bool has_first_line) const { return has_first_line ? with : without; }
};

/// A field whose column is not chosen yet, with its text in each sampled line that has it.
struct Part {
  LogStep step;
  std::vector<std::string_view> values;
  char opener = 0;   ///< The bracket or quote that encloses it, if any.
  std::string name;  ///< Empty until it is known.

  [[nodiscard]] bool is(Kind kind) const { return step.kind == kind; }
  [[nodiscard]] bool mostly(const auto& test, double share = kMostly) const {
    return is_share_of(values, share, test);
  }
  [[nodiscard]] bool is_constant() const {
    return mostly([&](std::string_view value) { return value == values[0]; }, kAll);
  }
};

/// An unfinished header, and for each line that has it, where its last part ends.
struct Draft {
  std::vector<Part> parts;
  std::vector<StepCursor> cursors;
};

struct Anchor {
  Kind kind;
  std::size_t at = 0;
  std::size_t size = 0;
};

struct AnchoredLine {
  std::string_view text;
  std::vector<Anchor> anchors;  ///< From left to right.
};

/// The sample, and what the stages have found so far.
struct Inference {
  LogGrammar grammar;
  LogClock clock;
  std::vector<std::string_view> all;    ///< The lines that could start a record.
  std::vector<std::string_view> lines;  ///< A selection of those.
  std::vector<AnchoredLine> stamped;    ///< Those of `lines` with a timestamp in their header.
};

// anchors.cc
std::vector<AnchoredLine> find_timestamps(const Inference& log);
/// The headers of `lines` up to their levels, or none if too few lines have a level.
std::vector<Draft> find_levels(const Inference& log, std::span<const AnchoredLine> lines,
                               LevelSearch search);

// known_layouts.cc. Each fills in the grammar if the log has that layout.
bool try_logfmt(Inference& log);
bool try_stamped_logfmt(Inference& log);
bool try_rfc5424(Inference& log);
bool try_syslog(Inference& log);
bool try_container_log(Inference& log);
bool try_access_log(Inference& log);
bool try_java_util_logging(Inference& log);
/// Makes each key a column, if `bodies` are mostly `key=value` pairs.
bool add_keys(std::span<const std::string_view> bodies, Inference& log);

/// outline.cc: splits each line into fields up to its last anchor, or up to its end. Lines with the
/// same marks share a draft. Returns the `most` drafts with the most lines, the largest first.
std::vector<Draft> outline(std::span<const AnchoredLine> lines, std::size_t most = kMostHeaders,
                           bool to_line_end = false);

/// extend.cc: adds the fields that most lines have between the last anchor and the message.
void extend(Draft& draft);
/// Adds syslog's host and tag. If most lines lack them, it fails and `draft` is unusable.
bool extend_as_syslog(Draft& draft, bool has_syslog_stamp);

/// naming.cc: gives each part a column by what its values look like, and adds the header.
void add_header(Draft draft, LogGrammar& grammar);
bool is_dotted_name(std::string_view word);  ///< com.example.Users, my::module
bool is_logger_name(const Part& part);       ///< Enough of its values are dotted names.
bool is_exception_name(std::string_view word);
bool is_caller(std::string_view word);   ///< server.go:42
bool is_request(std::string_view text);  ///< GET /index.html HTTP/1.1
/// The `traceId=` or `pid ` that all of a part's values start with, if they have no other key.
std::string common_key(const Part& part);

}  // namespace cleave::log_draft
