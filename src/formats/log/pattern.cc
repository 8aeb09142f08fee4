// `--layout`: `grammar_of_pattern` of grammar.h.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "formats/log/grammar.h"
#include "formats/log/words.h"

namespace cleave {
namespace {

constexpr std::size_t kLongestLayout = 4096;
constexpr int kDeepestLayout = 16;

// Each column's conversion words, in log4j 1, log4j 2 and Logback. A name in capitals is no column.
constexpr std::pair<std::string_view, std::string_view> kConversions[] = {
    {"timestamp", "d date"},
    {"level", "p le level"},
    {"logger", "c lo logger"},
    {"thread", "t tn thread threadName"},
    {"message", "m msg message"},
    {"class", "C class"},
    {"method", "M method"},
    {"file", "F file"},
    {"line", "L line"},
    {"caller", "l location caller"},
    {"thread_id", "T tid threadId"},
    {"thread_priority", "tp threadPriority"},
    {"pid", "pid processId"},
    {"uptime_ms", "r relative"},
    {"nanos", "N nano"},
    {"sequence", "sn sequenceNumber lsn"},
    {"uuid", "u uuid"},
    {"marker", "marker markerSimpleName"},
    {"context_name", "cn contextName"},
    {"logger_class", "fqcn"},
    {"ndc", "x NDC ndc"},
    {"context", "X mdc MDC K map MAP kvp property correlationId"},
    {"service", "applicationName"},
    {"BREAK", "n"},
    {"TRACE",
     "ex exception throwable xEx xException xThrowable rEx rException rThrowable "
     "rootException wEx wex nopex nopexception"},
    {"WRAPPER",
     "highlight style clr notEmpty varsNotEmpty variablesNotEmpty enc encode maxLen "
     "maxLength replace equals equalsIgnoreCase prefix black red green yellow blue "
     "magenta cyan white gray boldRed boldGreen boldYellow boldBlue boldMagenta boldCyan "
     "boldWhite"},
};

// Named date formats that `parse_stamp` reads without help.
constexpr std::array kUsualDates{"ABSOLUTE", "DATE", "DEFAULT", "ISO8601", "UNIX", "STRICT"};

[[noreturn]] void refuse_layout(std::string_view fault) {
  throw Error(ErrorKind::kUsage, fmt::format("the pattern of --layout {}", fault));
}

std::string_view role_of_word(std::string_view word) {
  for (const auto& [role, words] : kConversions) {
    if (std::ranges::count(split(words, " "), word) > 0) return role;
  }
  return {};
}

/// Takes the text in the brackets that `text` starts with.
std::string_view take_bracketed(std::string_view& text) {
  const char closer = log_words::closer_of(text[0]);
  std::size_t end = 1;
  for (int depth = 1; end < text.size(); ++end) {
    if (text[end] == closer && --depth == 0) break;
    if (text[end] == text[0]) ++depth;
    if (text[end] == '\\') ++end;
  }
  if (end >= text.size()) refuse_layout(fmt::format("has a '{}' that is not closed", text[0]));
  return std::exchange(text, text.substr(end + 1)).substr(1, end - 1);
}

class PatternCompiler {
 public:
  explicit PatternCompiler(const ClockRules& clock) { grammar_.clock = clock; }

  LogGrammar compile(std::string_view pattern) && {
    if (pattern.size() > kLongestLayout) refuse_layout("is longer than 4,096 bytes");
    add(pattern, 0);
    LogHeader header{.steps = std::move(steps_), .is_exact = true};
    if (header.steps.empty()) refuse_layout("has no conversion word, such as %d, %p or %m");
    grammar_.needs_time = header.has(LogStep::Kind::kStamp);
    grammar_.needs_level = header.has(LogStep::Kind::kLevel);
    grammar_.needs_message = header.has(LogStep::Kind::kMessage) || has_message_below_;
    header.takes_letters = has_letters_;
    header.takes_any_level = grammar_.needs_time;
    const LogStep& last = header.steps.back();
    if (last.kind == LogStep::Kind::kMessage && trim(last.after).empty() && last.before.empty()) {
      header.steps.pop_back();
    }
    for (std::size_t at = 0; at < header.steps.size(); ++at) choose_kind(header.steps, at);
    if (header.steps.empty()) return std::move(grammar_);
    // People often copy a pattern without its padding, so a second header ignores spaces.
    grammar_.headers = {header, header};
    grammar_.headers[1].is_exact = false;
    return std::move(grammar_);
  }

 private:
  static void choose_kind(std::vector<LogStep>& steps, std::size_t at) {
    LogStep& step = steps[at];
    if (step.kind != LogStep::Kind::kFree) return;
    const std::string& lead = at == 0 || !step.before.empty() ? step.before : steps[at - 1].after;
    if (!lead.empty() && step.after.starts_with(log_words::closer_of(lead.back()))) {
      step.kind = LogStep::Kind::kEnclosed;
    } else if (step.after.empty() && at + 1 < steps.size() && steps[at + 1].before.empty()) {
      refuse_layout("has two conversions with nothing between them, which cannot be told apart");
    }
  }

  void add_text(std::string_view text) {
    if (is_past_line_) return;
    (steps_.empty() || is_group_start_ ? lead_ : steps_.back().after) += text;
  }

  void add(std::string_view pattern, int depth) {
    if (depth > kDeepestLayout) refuse_layout("is nested too deeply");
    while (!pattern.empty()) {
      if (pattern.starts_with("${")) {
        add_variable(take_bracketed(pattern = pattern.substr(1)), depth);
      } else if (pattern.starts_with("%%") || (pattern[0] == '\\' && pattern.size() > 1)) {
        if (pattern.starts_with("\\n")) is_past_line_ = true;
        add_text(pattern[1] == 't' ? "\t" : pattern.substr(1, 1));
        pattern.remove_prefix(2);
      } else if (pattern[0] == '%') {
        add_conversion(pattern, depth);
      } else {
        add_text(pattern.substr(0, 1));
        pattern.remove_prefix(1);
      }
    }
  }

  /// `${NAME:-default}` is its default if that is a pattern, and otherwise a field.
  void add_variable(std::string_view variable, int depth) {
    const std::size_t colon = variable.find(':');
    const std::string_view name = variable.substr(0, colon);
    if (contains(variable, "%")) {
      const std::size_t start = variable.find(":-");
      return add(variable.substr((start < variable.find('%') ? start + 1 : colon) + 1), depth + 1);
    }
    if (name.ends_with("PATTERN")) return;
    const bool is_lookup = name == "ctx" || name == "sys" || name == "env" || name == "spring";
    const std::string_view key = is_lookup ? variable.substr(colon + 1) : name;
    add_field(lower_case(key.substr(0, key.find(':'))), 0);
  }

  void add_conversion(std::string_view& pattern, int depth) {
    pattern.remove_prefix(1);
    int width = 0;
    std::from_chars(pattern.begin(), pattern.end(), width);
    const std::size_t modifier =
        std::min(pattern.find_first_not_of("-.0123456789"), pattern.size());
    const bool is_one_letter =
        pattern.substr(0, modifier).ends_with(".1") || pattern.substr(0, modifier).ends_with(".-1");
    pattern.remove_prefix(modifier);
    const std::string_view letters(pattern.begin(), std::ranges::find_if_not(pattern, is_letter));
    std::string_view word = letters;
    // log4j reads %dT or %pid_ as a short word and then text; a long unknown word is a mistake.
    if (word.size() == 2 && role_of_word(word).empty()) word.remove_suffix(1);
    const std::string_view role =
        word.empty() && pattern.starts_with('(') ? "WRAPPER" : role_of_word(word);
    if (role.empty()) {
      refuse_layout(fmt::format("has %{}, which is no conversion word of log4j or Logback",
                                visible(letters, 40)));
    }
    pattern.remove_prefix(word.size());
    std::vector<std::string_view> options;
    if (role == "WRAPPER" && pattern.starts_with('(')) options.push_back(take_bracketed(pattern));
    while (pattern.starts_with('{')) options.push_back(take_bracketed(pattern));
    const std::string_view option = options.empty() ? "" : options[0];
    if (role == "BREAK" || role == "TRACE") {
      is_past_line_ = is_past_line_ || role == "BREAK";
    } else if (is_past_line_) {
      if (role != "message" && role != "WRAPPER")
        refuse_layout("has fields after %n; only %m and %ex may follow it");
      has_message_below_ = has_message_below_ || role == "message";
    } else if (role == "WRAPPER") {
      add_wrapped(word, option, width, depth);
    } else if (role == "timestamp") {
      read_date_format(option);
      add_step({LogStep::Kind::kStamp}, role, width);
    } else if (role == "level") {
      has_letters_ = is_one_letter || contains(option, "=");
      add_step({LogStep::Kind::kLevel}, role, width);
    } else if (role == "message") {
      add_step({LogStep::Kind::kMessage}, role, 0);
    } else if (role == "context" && !option.empty() && word != "kvp" && !is_among(',', option)) {
      add_field(option.substr(0, option.find(":-")), width);
    } else if (role == "context" || role == "ndc") {
      add_step({LogStep::Kind::kFree, LogStep::Value::kContext}, role, width);
    } else {
      add_step({LogStep::Kind::kFree}, role, width);
    }
  }

  void add_wrapped(std::string_view word, std::string_view inner, int width, int depth) {
    const std::size_t first = steps_.size();
    const bool may_vanish = word.ends_with("otEmpty");
    is_group_start_ = may_vanish;
    add(inner, depth + 1);
    is_group_start_ = false;
    if (steps_.size() != first + 1) return;
    steps_.back().is_optional = may_vanish;
    if (width != 0 && steps_.back().after.empty()) steps_.back().width = width;
  }

  [[nodiscard]] bool is_taken(std::size_t column) const {
    return std::ranges::count(steps_, column, &LogStep::column) > 0;
  }

  void add_field(std::string_view key, int width) {
    if (is_past_line_) return;
    const std::string_view shared = log_column_for(key).value_or(LogSpelling()).column;
    const bool is_shared = shared == kLogColumns[kLogTrace] ||
                           (!shared.empty() && std::ranges::count(kLogColumns, shared) == 0);
    if (is_shared && !is_taken(grammar_.column(shared)))
      return add_step({LogStep::Kind::kFree}, shared, width);
    const std::string own = grammar_.names[grammar_.new_column(key.empty() ? "context" : key)];
    add_step({LogStep::Kind::kFree}, own, width);
  }

  /// If another step has the column `name`, this one is a plain field with a column such as
  /// `name_2`.
  void add_step(LogStep step, std::string_view name, int width) {
    step.column = grammar_.column(name);
    if (is_taken(step.column)) {
      step.kind = LogStep::Kind::kFree;
      step.column = grammar_.new_column(name);
    }
    step.width = width;
    step.before = std::exchange(lead_, "");
    steps_.push_back(std::move(step));
    is_group_start_ = false;
  }

  // `parse_stamp` reads most formats by itself, and needs only the order of the date.
  void read_date_format(std::string_view format) {
    if (format.starts_with('"')) format = format.substr(1, format.find('"', 1) - 1);
    if (std::ranges::any_of(kUsualDates, [&](auto name) { return format.starts_with(name); }))
      return;
    if (format.starts_with("COMPACT")) format = "yyyyMMddHHmmssSSS";
    // Logback takes a zone after a comma, but not from ss,SSS.
    const std::size_t comma = format.rfind(',');
    if (comma != std::string_view::npos &&
        format.find_first_of("/UG", comma) != std::string_view::npos) {
      format = format.substr(0, comma);
    }
    const std::size_t year = format.find_first_of("yu");
    const std::size_t month = format.find('M');
    const std::size_t day = format.find('d');
    if (month == std::string_view::npos || day == std::string_view::npos) return;
    using enum ClockRules::Order;
    grammar_.clock.order = day < month ? kDayFirst : year < month ? kYearFirst : kMonthFirst;
    if (year == std::string_view::npos || format.starts_with("yyyy-MM-dd")) return;
    try {
      grammar_.clock.format = TimeFormat(format).pattern();
    } catch (const Error&) {
      // It has a letter that only Java knows, such as `n`. `parse_stamp` may still read the times.
      grammar_.clock.format.clear();
    }
  }

  LogGrammar grammar_;
  std::vector<LogStep> steps_;
  std::string lead_;  // Text that belongs to the next step.
  bool is_group_start_ = false;
  bool is_past_line_ = false;
  bool has_message_below_ = false;
  bool has_letters_ = false;
};

}  // namespace

LogGrammar grammar_of_pattern(std::string_view pattern, const ClockRules& clock) {
  return PatternCompiler(clock).compile(pattern);
}

}  // namespace cleave
