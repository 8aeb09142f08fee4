// The part of `LogLineParser` for lines that fit a header.
#include "formats/log/line_parser.h"

#include <algorithm>
#include <charconv>

namespace cleave {
namespace {

using StepKind = LogStep::Kind;

constexpr std::array<std::string_view, 24> kFacilities = {
    "kern",   "user",   "mail",     "daemon", "auth",   "syslog", "lpr",    "news",
    "uucp",   "cron",   "authpriv", "ftp",    "ntp",    "audit",  "alert",  "clock",
    "local0", "local1", "local2",   "local3", "local4", "local5", "local6", "local7"};
// How many possible ends of a field are tried. The limit keeps the time for a line linear.
constexpr int kMostTries = 12;

bool has_marks(std::string_view text) { return !contains_only(text, " "); }

/// The level that a message starts with, as in `error: no space`, `[WARN] slow` or `at=info`.
std::string_view opening_level(std::string_view message) {
  using namespace log_words;
  for (const std::string_view key : {"at=", "level="}) {
    if (message.starts_with(key)) return known_level(value_after(message, key.size() - 1));
  }
  if (message.starts_with("{\"")) {
    constexpr std::string_view kKey = "\"level\":";
    const std::size_t at = message.find(kKey);
    return at < message.size() ? known_level(value_after(message, at + kKey.size() - 1)) : "";
  }
  const char closer = message.empty() ? '\0' : closer_of(message[0]);
  if (closer != 0) message.remove_prefix(1);
  const std::string_view word(message.begin(), std::ranges::find_if_not(message, is_letter));
  if (word.size() < 3 || word.size() == message.size()) return {};
  const char next = message[word.size()];
  const bool stands_out = next == ':' || (closer != 0 && next == closer) ||
                          (next == ' ' && log_words::is_capitals(word));
  return stands_out ? known_level(word) : std::string_view();
}

}  // namespace

LogLineParser::LogLineParser(const LogGrammar& grammar)
    : grammar_(grammar),
      clock_(grammar.clock),
      cells_(grammar.names.size()),
      scratch_(grammar.names.size()),
      extra_column_(std::ranges::find(grammar.names, kExtraColumn) - grammar.names.begin()),
      duration_column_(std::ranges::find(grammar.names, kDurationColumn) - grammar.names.begin()) {}

void LogLineParser::reset() {
  std::ranges::fill(cells_, std::string_view());
  optional_steps_ = 0;
  has_unknown_level_ = false;
}

bool LogLineParser::take_stamp(const LogStep& step, StepCursor& cursor) {
  const LogClock::Time time = clock_.take(cursor.rest());
  if (time.size == 0) return false;
  stamp_at_ = cursor.at;
  written_time_ = cursor.rest().substr(0, time.size);
  cells_[kLogTime] = time.spelled;
  cursor.at += time.size;
  return !time.spelled.empty() && cursor.take_after(step, stamp_at_);
}

bool LogLineParser::take_level(const LogHeader& header, const LogStep& step, StepCursor& cursor) {
  const std::size_t start = cursor.at;
  if (step.width > 0) cursor.skip_spaces(step.width);
  const std::string_view rest = cursor.rest();
  const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_letter));
  std::string_view level = word.size() > 1 || header.takes_letters ? known_level(word) : "";
  if (level.empty() && grammar_.needs_time && has_marks(step.after))
    level = log_words::rare_level(word);
  if (level.empty()) {
    if (word.size() < 3 || !log_words::is_capitals(word)) return false;
    has_unknown_level_ = !header.takes_any_level && !has_marks(step.after);
    if (!grammar_.needs_time && !header.takes_any_level) return false;
    level = word;
  }
  cells_[kLogLevel] = level;
  cursor.at += word.size();
  // Apache numbers its finest levels: trace1 to trace8.
  if (word.size() == 5 && !cursor.at_end() && is_digit(rest[5]) && level == "TRACE") ++cursor.at;
  return cursor.take_after(step, start);
}

bool LogLineParser::take_priority(const LogStep& step, StepCursor& cursor) {
  const std::string_view rest = cursor.rest();
  unsigned priority = 0;
  const auto [end, fault] = std::from_chars(rest.begin(), rest.end(), priority);
  if (fault != std::errc() || priority / 8 >= kFacilities.size()) return false;
  const auto severity = static_cast<char>('0' + priority % 8);
  cells_[kLogLevel] = known_level({&severity, 1});
  cells_[step.column] = kFacilities[priority / 8];
  cursor.at += end - rest.begin();
  return cursor.take_marks(step.after);
}

bool LogLineParser::store(const LogHeader& header, const LogStep& step, std::string_view value) {
  using enum LogStep::Value;
  if (!step.key.empty() && value.starts_with(step.key)) {
    value = trim(value.substr(step.key.size()));
  } else if (!step.key.empty() && step.is_optional && !value.empty()) {
    return false;
  }
  if (value.size() == 1 && value[0] == '-' && !header.is_exact && step.value != kRequest)
    value = {};
  if (value.empty()) return true;
  switch (step.value) {
    case kText:
      break;
    case kDigits:
      if (!log_words::is_number(value)) return false;
      break;
    case kId:
      if (!log_words::is_trace_id(value)) return false;
      break;
    case kContext:
      scan_pairs(value, true);
      if (cells_[kLogTrace].empty()) cells_[kLogTrace] = log_words::find_trace_id(value);
      break;
    case kSeconds: {
      const std::optional<std::string> millis = to_milliseconds(value, "s");
      if (!millis) return false;
      value = scratch_[step.column] = *millis;
      break;
    }
    case kRequest: {
      cells_[kLogMessage] = value;
      const std::size_t first = value.find(' ');
      const std::size_t last = value.rfind(' ');
      if (first == last || !value.substr(last).starts_with(" HTTP/")) return true;
      cells_[step.column + 1] = value.substr(first + 1, last - first - 1);
      cells_[step.column + 2] = value.substr(last + 1);
      value = value.substr(0, first);
    }
  }
  cells_[step.column] = value;
  return true;
}

// A thread's name may contain the marks that end it. So if a timestamp or level comes next, the
// field ends where that fits.
bool LogLineParser::take_free(const LogHeader& header, std::size_t number, StepCursor& cursor) {
  const LogStep& step = header.steps[number];
  const StepKind next =
      number + 1 < header.steps.size() ? header.steps[number + 1].kind : step.kind;
  const StepCursor start = cursor;
  std::size_t least = 0;
  for (int tries = 0; tries < kMostTries; ++tries) {
    cursor = start;
    const std::optional<std::string_view> value = cursor.take_field(step, least);
    if (!value) return false;
    StepCursor ahead = cursor;
    if ((next != StepKind::kStamp && next != StepKind::kLevel) || take(header, number + 1, ahead)) {
      return store(header, step, *value);
    }
    least = std::max(least + 1, cursor.at + 1 - std::min(cursor.at, step.after.size()));
  }
  return false;
}

// The message may hold anything, so the steps after it are tried from the right.
bool LogLineParser::take_inner_message(const LogHeader& header, std::size_t number,
                                       StepCursor& cursor) {
  const std::string_view after = header.steps[number].after;
  const std::string_view rest = cursor.rest();
  cells_[kLogMessage] = rest;
  std::size_t end = rest.size();
  for (int tries = 0; tries < kMostTries && end > 0; ++tries) {
    end = rest.rfind(after, end - 1);
    if (end == std::string_view::npos) break;
    StepCursor ahead{cursor.line, cursor.at + end + after.size(), cursor.is_exact};
    if (match(header, number + 1, ahead) && ahead.at_end()) {
      cells_[kLogMessage] = rest.substr(0, end);
      break;
    }
    for (const LogStep& later : std::span(header.steps).subspan(number + 1))
      cells_[later.column] = {};
  }
  cursor.at = cursor.line.size();
  return true;
}

bool LogLineParser::take(const LogHeader& header, std::size_t number, StepCursor& cursor) {
  const LogStep& step = header.steps[number];
  if (!step.before.empty() && !cursor.take_marks(step.before)) return false;
  switch (step.kind) {
    case StepKind::kStamp:
      return take_stamp(step, cursor);
    case StepKind::kLevel:
      return take_level(header, step, cursor);
    case StepKind::kPriority:
      return take_priority(step, cursor);
    case StepKind::kTag: {
      const auto tag = cursor.take_tag();
      if (!tag) return false;
      cells_[kLogLogger] = tag->name;
      cells_[step.column] = tag->number;
      return true;
    }
    case StepKind::kFree:
      if (!step.is_optional) return take_free(header, number, cursor);
      break;
    case StepKind::kMessage:
      return take_inner_message(header, number, cursor);
    default:
      break;
  }
  const std::optional<std::string_view> value = cursor.take_field(step);
  if (!value) return false;
  // An optional field that reaches the end of the line is the message: one word, or in brackets.
  const bool is_message = step.is_optional && cursor.at_end() && step.after.size() <= 2 &&
                          !contains_any(step.after, ":-|") && step.column != kLogThread &&
                          step.column != kLogLogger && grammar_.body == LogGrammar::Body::kMessage;
  return !is_message && store(header, step, *value);
}

bool LogLineParser::match(const LogHeader& header, std::size_t first_step, StepCursor& cursor) {
  for (std::size_t number = first_step; number < header.steps.size(); ++number) {
    const LogStep& step = header.steps[number];
    const std::size_t start = cursor.at;
    if (take(header, number, cursor)) {
      if (step.kind == StepKind::kMessage) return true;
      optional_steps_ += step.is_optional ? 1 : 0;
      continue;
    }
    if (!step.is_optional) return false;
    cursor.at = start;
    if (step.kind != StepKind::kWord || !has_marks(step.after) || cursor.take_marks(step.after))
      continue;
    // A line that stops after its logger has no message.
    const std::string_view rest = cursor.rest();
    if (step.column == kLogLogger && !is_among(' ', rest) && rest.find('.') < rest.size() - 1) {
      cursor.at = cursor.line.size();
    }
  }
  return true;
}

LogLineParser::Line LogLineParser::finish(std::string_view body) {
  if (grammar_.body == LogGrammar::Body::kNothing) {
    cells_[extra_column_] = body;
    return Line::kRecord;
  }
  if (grammar_.body == LogGrammar::Body::kPairs && log_words::starts_with_pair(body))
    return take_pairs(body);
  if (!body.empty()) cells_[kLogMessage] = body;
  if (cells_[kLogLevel].empty()) cells_[kLogLevel] = opening_level(body);
  scan_pairs(cells_[kLogMessage], false);
  return Line::kRecord;
}

LogLineParser::Line LogLineParser::parse(std::string_view line) {
  written_time_ = {};
  fitted_ = true;
  const bool has_one_line = grammar_.body == LogGrammar::Body::kNothing;
  if (line[0] == '\t') return has_one_line ? Line::kMisfit : Line::kContinuation;
  // An indented line starts a record only if its first field is padded, as `  WARN` is.
  const std::size_t indent = line.find_first_not_of(' ');
  for (const LogHeader& header : grammar_.headers) {
    const LogStep& first = header.steps[0];
    if (indent > (first.kind == StepKind::kLevel ? 3U : 0U) && first.width <= 0 &&
        !first.before.starts_with(' ')) {
      continue;
    }
    reset();
    StepCursor cursor{line, header.is_exact ? 0 : indent, header.is_exact};
    if (match(header, 0, cursor) && (!has_unknown_level_ || optional_steps_ > 0)) {
      return finish(cursor.rest());
    }
  }
  reset();
  if (grammar_.headers.empty() && indent == 0) {
    if (grammar_.body != LogGrammar::Body::kPairs) return finish(line);
    if (log_words::starts_with_pair(line)) return take_pairs(line);
  }
  fitted_ = false;
  const Line kind = indent == 0 ? parse_unfitted(line) : Line::kContinuation;
  return has_one_line && kind == Line::kContinuation ? Line::kMisfit : kind;
}

}  // namespace cleave
