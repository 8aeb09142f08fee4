// The part of `LogLineParser` for lines that fit no header. Such a line is a record of another
// layout, a bad record or a continuation.
#include <algorithm>
#include <set>

#include "formats/log/line_parser.h"

namespace cleave {
namespace {

constexpr std::size_t kLongestBadStamp = 40;
constexpr std::size_t kFurthestLevel = 240;

// Counts words and bracketed groups.
std::size_t count_fields(std::string_view text) {
  std::size_t items = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char closer = log_words::closer_of(text[at]);
    if (closer == 0 && !is_alnum(text[at])) continue;
    const std::size_t end = closer != 0 ? log_words::find_closer(text, at + 1, closer)
                                        : log_words::find_either(text, at, ' ', '|');
    if (closer != 0 && end == text.size()) continue;
    ++items;
    at = end;
  }
  return items;
}

bool starts_like(std::string_view line, std::string_view usual) {
  const auto is_alike = [](char wanted, char c) { return wanted == (is_digit(c) ? '0' : c); };
  return !usual.empty() && std::ranges::equal(usual, line.substr(0, usual.size()), is_alike);
}

std::string_view after_marks(std::string_view text) {
  StepCursor cursor{text};
  while (cursor.take_marks("]") || cursor.take_marks(")") || cursor.take_marks("|")) {
  }
  for (const std::string_view marks : {": ", ", ", "- ", " "}) {
    if (cursor.take_marks(marks)) break;
  }
  return trim(cursor.rest());
}

/// Whether `line` is a record of a JSON log, and not just some data that a message shows.
bool is_json_record(std::string_view line) {
  if (!line.starts_with("{\"")) return false;
  std::set<std::string_view> columns;
  for (std::size_t end = 0; (end = line.find("\":", end + 1)) != std::string_view::npos;) {
    const std::size_t start = line.rfind('"', end - 1) + 1;
    if (const auto spelling = log_column_for(line.substr(start, end - start)))
      columns.insert(spelling->column);
  }
  return columns.contains(kLogColumns[kLogTime]) && columns.contains(kLogColumns[kLogLevel]) &&
         columns.contains(kLogColumns[kLogMessage]);
}

}  // namespace

// Whether the line would fit the usual header if its timestamp were right, or were there.
bool LogLineParser::fits_but_for_stamp(std::string_view line) {
  const LogHeader& header = grammar_.headers[0];
  const auto stamp = std::ranges::find(header.steps, LogStep::Kind::kStamp, &LogStep::kind);
  if (stamp == header.steps.end()) return false;
  const auto number = static_cast<std::size_t>(stamp - header.steps.begin());
  StepCursor start{line, 0, header.is_exact};
  for (std::size_t before = 0; before < number; ++before) {
    if (!take(header, before, start)) return false;
  }
  const bool has_level_first = !cells_[kLogLevel].empty() && !has_unknown_level_;
  const bool is_opened = start.take_marks(stamp->before);
  const std::size_t last =
      is_opened ? std::min(line.size(), start.at + kLongestBadStamp) : start.at;
  for (std::size_t end = start.at; end <= last; ++end) {
    StepCursor cursor{line, end, header.is_exact};
    const std::string_view bad_stamp = line.substr(start.at, end - start.at);
    if (!cursor.take_marks(stamp->after)) {
      if (!bad_stamp.empty()) continue;
      if (stamp->after.ends_with('[')) cursor.take_marks("[");
    }
    if (bad_stamp.ends_with(':') || contains(bad_stamp, ": ")) return false;
    reset();
    if (!match(header, number + 1, cursor) || has_unknown_level_) continue;
    const bool has_digits = std::ranges::count_if(bad_stamp, is_digit) >= 4;
    if (!grammar_.needs_level) {
      const bool has_request = grammar_.body == LogGrammar::Body::kNothing;
      const bool has_tag = header.has(LogStep::Kind::kTag) && !cells_[kLogLogger].empty();
      if (has_request || (has_digits && has_tag)) return true;
      continue;
    }
    const bool has_fields = optional_steps_ > 0 || (header.is_exact && header.steps.size() > 2);
    const bool is_one_word = !contains_any(bad_stamp, " :");
    const bool in_capitals =
        !cells_[kLogLevel].empty() && contains(line.substr(0, cursor.at), cells_[kLogLevel]);
    if (!has_level_first && known_level(cells_[kLogLevel]).empty()) continue;
    if (has_fields || (has_digits && (in_capitals || is_digit(bad_stamp[0])))) return true;
    if (in_capitals && (is_one_word || !stamp->before.empty())) return true;
  }
  return false;
}

LogLineParser::Line LogLineParser::parse_other_layout(std::string_view line, std::size_t stamp_at) {
  const std::optional<Stamp> stamp = clock_.parse(line.substr(stamp_at));
  if (!stamp || line.substr(0, stamp_at).ends_with(": ")) return Line::kContinuation;
  const LogClock::Time time = clock_.take(line.substr(stamp_at));
  const std::string_view rest = after_marks(line.substr(stamp_at + time.size));
  written_time_ = line.substr(stamp_at, time.size);

  std::size_t fields = 0;
  for (const LogStep& step :
       grammar_.headers.empty() ? std::span<const LogStep>() : grammar_.headers[0].steps) {
    if (step.kind == LogStep::Kind::kLevel || step.is_optional) break;
    if (step.kind != LogStep::Kind::kStamp) ++fields;
  }
  std::string_view level = log_words::find_level(line.substr(0, stamp_at));
  std::string_view message = rest;
  const std::string_view word =
      level.empty() ? log_words::find_level(rest.substr(0, kFurthestLevel)) : "";
  if (!word.empty()) {
    const std::string_view lead(rest.begin(), word.begin());
    const std::size_t items = count_fields(lead);
    const bool stands_out = log_words::is_capitals(word) || lead.ends_with('[');
    // In a layout with a logger and a dash, what follows them is the message.
    const bool is_in_message = fields == 0 && items > 0 && lead.ends_with(" - ");
    if (items == 0 || (stands_out && items <= fields + 2 && !is_in_message)) level = word;
    if (items == 0) message = after_marks({word.end(), rest.end()});
  }
  if (level.empty() && stamp->is_weak() && !starts_like(line, grammar_.usual_start))
    return Line::kContinuation;
  if (time.spelled.empty()) return Line::kBadTime;
  if (grammar_.body == LogGrammar::Body::kNothing) return Line::kMisfit;
  if (level.empty() && grammar_.needs_level) return Line::kBadLevel;
  cells_[kLogTime] = time.spelled;
  cells_[kLogLevel] = known_level(level);
  // Fields before the timestamp have no column, so then the whole line is the message.
  const bool has_lead = count_fields(line.substr(0, stamp_at)) >
                        (level.data() < rest.data() && !level.empty() ? 1 : 0);
  return finish(has_lead ? line : message);
}

LogLineParser::Line LogLineParser::parse_unfitted(std::string_view line) {
  const std::size_t stamp_at = !written_time_.empty() ? stamp_at_ : line[0] == '[' ? 1 : 0;
  if (const Line kind = parse_other_layout(line, stamp_at); kind != Line::kContinuation)
    return kind;
  if (!grammar_.needs_time || grammar_.headers.empty()) return Line::kContinuation;
  if (is_json_record(line)) return Line::kMisfit;
  // An exception's message may look like anything.
  const std::string_view word = line.substr(0, line.find(' '));
  if (word.ends_with(':') && log_words::find_level(word).empty()) return Line::kContinuation;
  return starts_like(line, grammar_.usual_start) || fits_but_for_stamp(line) ? Line::kBadTime
                                                                             : Line::kContinuation;
}

}  // namespace cleave
