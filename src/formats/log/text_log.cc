#include "formats/log/text_log.h"

#include <algorithm>
#include <ctime>
#include <set>

#include "core/error.h"
#include "formats/lines.h"
#include "formats/log/line_parser.h"
#include "formats/log/log_plan.h"
#include "formats/sample.h"

namespace cleave {
namespace {

constexpr std::size_t kLogDetectionBytes = 6 << 10;
constexpr std::size_t kLogSampleBytes = 64 << 10;
// A sample grows until it has this many lines that are not indented, as stack frames are.
constexpr std::ptrdiff_t kLinesForDetection = 4;
constexpr std::ptrdiff_t kLinesForGrammar = 50;
constexpr std::size_t kLogTailBytes = 8 << 10;
constexpr std::size_t kLongestLookBack = 1 << 20;

/// The start of a log, with enough lines that are not those of a stack trace.
std::unique_ptr<LogSample> sample_log(Text& text, const Layout& layout, std::uint64_t end,
                                      std::size_t size, std::ptrdiff_t least_lines) {
  for (const std::size_t most = 16 * size;; size *= 4) {
    auto sample = std::make_unique<LogSample>(text, layout.data_start, end, size, layout.dialect);
    const auto is_unindented = [](std::string_view line) { return !is_blank(line[0]); };
    if (sample->is_whole || size >= most ||
        std::ranges::count_if(sample->lines, is_unindented) >= least_lines)
      return sample;
  }
}

std::vector<Stamp> stamps_in(std::span<const std::string_view> lines, const LogGrammar& grammar) {
  LogGrammar open = grammar;
  open.clock.earliest = 0;
  LogLineParser parser(open);
  std::vector<Stamp> stamps;
  for (const std::string_view line : lines) {
    if (const auto stamp = parser.stamp_of(line)) stamps.push_back(*stamp);
  }
  return stamps;
}

/// Adds the columns that messages have `key=value` for.
void add_message_keys(std::span<const std::string_view> lines, LogGrammar& grammar) {
  if (grammar.body != LogGrammar::Body::kMessage) return;
  std::set<std::string_view> columns;
  for (const std::string_view line : lines) {
    for (std::size_t mark = 0;
         !is_blank(line[0]) &&
         (mark = log_words::find_either(line, mark + 1, '=', ':')) < line.size();) {
      if (!is_letter(line[mark - 1])) continue;
      const log_words::Pair pair{log_words::key_before(line, mark),
                                 log_words::value_after(line, mark)};
      const std::optional<LogSpelling> spelling = log_column_for(pair.key);
      std::string_view column = spelling ? spelling->column : "";
      if (log_words::is_duration_key(pair.key) && to_milliseconds(pair.value))
        column = kDurationColumn;
      const bool is_extra = column == kDurationColumn || column == kErrorCodeColumn;
      if (pair.value.empty() || (!is_extra && column != kLogColumns[kLogTrace])) continue;
      if (is_extra) columns.insert(column);
      grammar.has_colon_pairs = grammar.has_colon_pairs || line[mark] == ':';
    }
  }
  for (const std::string_view column : columns) grammar.column(column);
}

Layout find_log_layout(Text& text, std::uint64_t end, const Options& options) {
  Layout layout = start_line_layout(text, end, options);
  const auto sample = sample_log(text, layout, end, kLogSampleBytes, kLinesForGrammar);
  const ClockRules clock = ClockRules::from(options);
  LogGrammar grammar = options.layout.empty() ? infer_grammar(sample->lines, clock)
                                              : grammar_of_pattern(options.layout, clock);
  add_message_keys(sample->lines, grammar);
  std::vector<Stamp> stamps = stamps_in(sample->lines, grammar);
  if (!sample->is_whole && text.seekable()) {
    const LogSample tail(text, end - kLogTailBytes, end, kLogTailBytes + 1, layout.dialect, false);
    std::ranges::copy(stamps_in(tail.lines, grammar), std::back_inserter(stamps));
  }
  if (options.layout.empty() && !sample->lines.empty())
    layout.assumptions.push_back(describe_grammar(grammar));
  std::ranges::move(grammar.clock.settle(stamps, std::time(nullptr)),
                    std::back_inserter(layout.assumptions));
  if (std::ranges::count(stamps, Stamp::Date::kOpenOrder, &Stamp::date) > 0) {
    grammar.has_open_dates = grammar.clock.order == ClockRules::Order::kOpen;
    if (grammar.clock.order >= ClockRules::Order::kDayFirst) {
      layout.date_order = {std::string(kLogColumns[kLogTime]),
                           grammar.clock.order == ClockRules::Order::kDayFirst};
    }
  }
  grammar.has_zones =
      std::ranges::any_of(stamps, [](const Stamp& stamp) { return stamp.time.has_offset; });
  layout.is_log = true;
  layout.has_header = true;
  layout.names = grammar.names;
  layout.state = std::move(grammar);
  return layout;
}

/// Whether two words follow each other in `text`, or it is in a script that needs no spaces.
bool is_phrase(std::string_view text) {
  const std::vector<std::string_view> words = split(text, " ");
  const auto is_word = [](std::string_view word) {
    return word.size() > 1 && is_letter(word[0]) && !is_upper(word[1]);
  };
  const auto are_words = [&](auto one, auto next) { return is_word(one) && is_word(next); };
  return std::ranges::adjacent_find(words, are_words) != words.end() ||
         std::ranges::count_if(text, [](char c) { return (c & 0xf0) == 0xe0; }) > 3;
}

/// Whether the fields of a header, and the message, could as well be those of delimited text.
bool could_be_delimited(const LogGrammar& grammar, std::span<const std::string_view> records,
                        bool has_heading) {
  using enum LogGrammar::Body;
  if (grammar.body == kPairs) return !grammar.needs_level && !grammar.needs_message;
  if (grammar.body != kMessage || grammar.names.back() == kPartColumn) return false;
  const LogHeader& header = grammar.headers[0];
  std::string marks;
  for (const LogStep& step : header.steps) marks += step.before + step.after;
  const auto has = [&](std::string_view text) { return marks.find(text) != std::string::npos; };
  const auto is_regular = [&](const auto& count) {
    const auto is_alike = [&](std::string_view line) { return count(line) == count(records[0]); };
    return count(records[0]) > 0 &&
           10 * std::ranges::count_if(records, is_alike) >= 9 * std::ssize(records);
  };
  const auto recurs = [&](char mark) {
    return is_regular([&](std::string_view line) { return std::ranges::count(line, mark); });
  };
  const auto count_words = [](std::string_view line) {
    return std::ranges::count_if(split(line, " "),
                                 [](std::string_view word) { return !word.empty(); });
  };
  const auto most_messages = [&](const auto& test) {
    LogLineParser parser(grammar);
    const auto passes = [&](std::string_view line) {
      parser.parse(line);
      return test(parser.cells()[kLogMessage]);
    };
    return 2 * std::ranges::count_if(records, passes) >= std::ssize(records);
  };
  const bool has_logger = std::ranges::count(header.steps, +kLogLogger, &LogStep::column) > 0 &&
                          (has("- ") || has(": "));
  if (const std::size_t bar = marks.find_first_of("|\t"); bar < marks.size()) {
    const auto has_quoted = [&](std::string_view line) {
      return line.find(std::string{marks[bar], '"'}) != std::string_view::npos;
    };
    if (!grammar.needs_level || has_heading || std::ranges::any_of(records, has_quoted))
      return true;
    // A table has one delimiter between all its fields, and as many in each row.
    const bool only_names_source = header.steps[0].kind == LogStep::Kind::kWord &&
                                   header.steps[0].after.starts_with('|') &&
                                   std::ranges::count(marks, '|') == 1;
    if (!recurs(marks[bar])) return !most_messages(is_phrase);
    const auto has_bar = [&](std::string_view text) { return is_among(marks[bar], text); };
    return (!has_logger && !only_names_source) || most_messages(has_bar);
  }
  // Between the fields of a log stand spaces, brackets, dashes and colons.
  if (marks.find_first_not_of(" -:[](){}<>/#.,1") != std::string::npos) return true;
  if (header.has(LogStep::Kind::kTag) || header.has(LogStep::Kind::kPriority)) return false;
  if (grammar.needs_level && (has("] ") || has("]["))) return false;
  if (!has(" ") || (has(",") && (recurs(',') || !grammar.needs_level))) return true;
  if (!grammar.needs_level) {
    const auto has_delimiter = [](std::string_view line) {
      return line.find_first_of(",;|\t") != std::string_view::npos;
    };
    return header.steps[0].kind != LogStep::Kind::kStamp ||
           (is_regular(count_words) && (records.size() > 2 || !most_messages(is_phrase))) ||
           has("-") || has("::") ||
           2 * std::ranges::count_if(records, has_delimiter) > std::ssize(records);
  }
  return has("::") ||
         (!has_logger && !has(": ") && is_regular(count_words) && !most_messages(is_phrase));
}

/// Whether a delimiter comes before any space, which spares most tables a closer look.
bool starts_as_table(std::string_view line) {
  const std::size_t mark = line.find_first_of(",;|\t ");
  if (mark >= line.size() - 1 || line[mark] == ' ' || line[mark + 1] == ' ') return false;
  // Go's zap puts tabs around the level.
  const std::string_view second = line.substr(mark + 1, line.find('\t', mark + 1) - mark - 1);
  if (line[mark] == '\t' && second.size() > 2 && !known_level(second).empty()) return false;
  return line[mark] != ',' || mark < 3 || line[mark - 3] != ':';  // 14:22:08,123
}

/// The lines shortly before `end`. A stream forgets what lies before them.
LogSample look_back(Text& text, const Layout& layout, std::uint64_t begin, std::uint64_t end) {
  const std::uint64_t from = std::max(begin, end - std::min<std::uint64_t>(end, kLongestLookBack));
  skip_to(text, from);
  return {text, from, end, kLongestLookBack + 1, layout.dialect, from == begin};
}

/// The place in `sample` of the last line that continues no other.
std::optional<std::size_t> last_first_line(const LogSample& sample, LogLineParser& parser) {
  for (std::size_t at = sample.lines.size(); at > 0; --at) {
    if (parser.parse(sample.lines[at - 1]) != LogLineParser::Line::kContinuation) return at - 1;
  }
  return std::nullopt;
}

/// Whether `text` is a log that nobody would take for delimited text.
bool is_plainly_log(Text& text, std::uint64_t end, const Options& options) {
  const auto sample = sample_log(text, start_line_layout(text, end, options), end,
                                 kLogDetectionBytes, kLinesForDetection);
  std::span<const std::string_view> lines = sample->lines;
  // Whatever else it has, a log has spaces.
  const auto has_space = [](std::string_view line) {
    return line.find(' ') != std::string_view::npos;
  };
  if (2 * std::ranges::count_if(lines, has_space) <= std::ssize(lines)) return false;
  const bool has_trace = std::ranges::any_of(lines, [](std::string_view line) {
    return (is_blank(line[0]) && trim(line).starts_with("at ")) || line.starts_with("Traceback (");
  });
  if (!has_trace && starts_as_table(lines[0])) return false;
  LogGrammar grammar = infer_grammar(lines, ClockRules::from(options));
  grammar.clock.earliest = 0;
  if (!grammar.needs_time) return false;
  LogLineParser parser(grammar);
  std::vector<std::string_view> records;
  std::ranges::copy_if(lines, std::back_inserter(records), [&](std::string_view line) {
    return parser.parse(line) == LogLineParser::Line::kRecord && parser.fitted();
  });
  if (records.empty()) return false;
  // A line above the records is likely a table's header, unless it is part of a stack trace.
  const bool has_heading = parser.parse(lines[0]) == LogLineParser::Line::kContinuation;
  const bool is_plain = !grammar.headers.empty() && grammar.headers[0].steps.size() <= 2 &&
                        grammar.headers[0].steps[0].before.empty();
  return has_trace || (!could_be_delimited(grammar, records, has_heading) &&
                       !(has_heading && (is_plain || !grammar.needs_level)));
}

/// For a log that grows, and whose whole lines from `begin` to `end` are new. Returns where to
/// stop: before the last record, if its writer is in the middle of one of its lines. The new lines
/// may continue an earlier record, so it notes that record's first line in `layout`.
std::uint64_t resume_text_log(Layout& layout, Text& text, std::uint64_t begin, std::uint64_t end) {
  auto& grammar = std::any_cast<LogGrammar&>(layout.state);
  LogLineParser parser(grammar);
  if (begin > layout.data_start && begin < end) {
    const LogSample before = look_back(text, layout, layout.data_start, begin);
    if (const auto last = last_first_line(before, parser))
      grammar.earlier_line = before.lines[*last];
  }
  // A compressed file does not grow line by line.
  if (!text.seekable() || begin >= end) return end;
  const std::uint64_t size = text.size().value_or(end);
  const LogSample ending(
      text, size > end ? end : size - std::min<std::uint64_t>(size - begin, kLongestSampledLine),
      size, kLongestSampledLine + 1, layout.dialect);
  const std::string_view partial = ending.lines.empty() ? "\t" : ending.lines.back();
  // A first load takes a last line without a line end as whole, unless it is half a stack frame.
  const bool is_half_frame = is_blank(partial[0]) && trim(partial).starts_with("at ") &&
                             !partial.ends_with(')') && !partial.ends_with(']') &&
                             !ending.ends_line;
  const bool is_unfinished = size > end ? ending.lines.size() <= 1 : is_half_frame;
  if (!is_unfinished || parser.parse(partial) != LogLineParser::Line::kContinuation) return end;
  const LogSample tail = look_back(text, layout, begin, end);
  const std::optional<std::size_t> last = last_first_line(tail, parser);
  if (!last) return end - begin > kLongestLookBack ? end : begin;
  const auto kind_of_byte = [](char c) { return is_digit(c) ? '0' : is_letter(c) ? 'a' : c; };
  const std::string_view start = partial.substr(0, 5);
  const bool starts_alike = std::ranges::equal(start, tail.lines[*last].substr(0, start.size()), {},
                                               kind_of_byte, kind_of_byte);
  return starts_alike ? end : tail.offsets[*last];
}

class TextLogFormat final : public Format {
 public:
  TextLogFormat() : Format({.name = "log", .dialect = "log"}) {}

  bool recognises(Text& text, std::uint64_t end, const Options& options) const override {
    return is_plainly_log(text, end, options);
  }
  Layout find_layout(Text& text, std::uint64_t end, const Options& options) const override {
    return find_log_layout(text, end, options);
  }
  Layout find_source_layout(const Plan& plan, const Source& source, Text& text,
                            std::uint64_t end) override {
    Layout layout = find_log_layout(text, end, plan.job.options);
    date_text_log(layout, plan, source, end);
    return layout;
  }
  [[nodiscard]] std::unique_ptr<FrontEnd> open(const FrontEndSetup& setup) const override {
    auto grammar = std::any_cast<LogGrammar>(setup.layout.state);
    const std::vector<std::string>& names = setup.layout.names;
    for (std::size_t at = grammar.names.size(); at < names.size(); ++at) {
      grammar.keys.push_back({names[at], at});
      grammar.names.push_back(names[at]);
    }
    return make_log_front_end(std::move(grammar), setup.layout.dialect);
  }
  void resume(const Plan& plan, Source& source, const Extent& extent) const override {
    const std::uint64_t end =
        resume_text_log(source.shape->layout, *plan.open(source), source.begin, source.end);
    if (extent.may_grow) source.end = end;
  }
  // A few lines are too little to guess the layout from again.
  [[nodiscard]] std::optional<std::string> stored_state(const Layout& /*layout*/,
                                                        const Options& options) const override {
    return options.layout.empty() ? std::nullopt : std::optional<std::string>("");
  }
  [[nodiscard]] std::string pack_state(const Layout& layout) const override {
    return pack_grammar(std::any_cast<LogGrammar>(layout.state));
  }
  [[nodiscard]] std::any unpack_state(std::string_view bytes) const override {
    return unpack_grammar(bytes);
  }
  void name_fields(const Plan& plan, const Source& source) const override {
    Format::name_fields(plan, source);
    name_log_fields(plan, source.shape->layout);
  }
  void describe_columns(const Plan& plan, std::vector<ColumnSpec>& columns) const override {
    describe_log_columns(plan, columns);
  }
  [[nodiscard]] bool changes_columns(const Layout& layout) const override {
    return std::any_cast<const LogGrammar&>(layout.state).has_open_dates;
  }
};

}  // namespace

Candidate text_log_format(const Options& options) {
  const bool is_asked_for = asks_for_log(options);
  if (!is_asked_for && !leaves_format_open(options)) return {};
  if (is_asked_for) {
    refuse_options(options, options.layout.empty() ? "--from log" : "--layout",
                   "regex widths delimiter header-rows pad");
    if (options.from == "csv")
      throw Error(ErrorKind::kUsage, "--from csv cannot be used with --layout");
  }
  return {std::make_shared<TextLogFormat>(), is_asked_for};
}

}  // namespace cleave
