#include "formats/json/json_format.h"

#include <algorithm>
#include <array>

#include "core/strings.h"
#include "formats/json/records.h"
#include "formats/lines.h"
#include "formats/log/fields.h"
#include "formats/sample.h"

namespace cleave::json {
namespace {

constexpr std::size_t kGlanceBytes = 4096;
constexpr std::size_t kRecordsJudged = 48;
constexpr std::array kNeededColumns = {kLogTime, kLogLevel, kLogMessage};

// A layout's detail is its framing, and a digit for each of the columns that a log record needs.
Framing framing_in(const Layout& layout) { return static_cast<Framing>(layout.detail[0]); }

class JsonFrontEnd final : public FrontEnd {
 public:
  explicit JsonFrontEnd(const FrontEndSetup& setup)
      : expected_{setup.outline, setup.columns, setup.options, setup.layout.is_log()},
        lines_(setup.layout.dialect),
        framing_(framing_in(setup.layout)) {
    for (const char digit : setup.layout.detail.substr(1)) expected_.needed |= 1U << (digit - '0');
  }

  [[nodiscard]] std::unique_ptr<Splitter> new_splitter() const override {
    return std::make_unique<RecordSplitter>(expected_, lines_, framing_);
  }

  // A wrong guess would teach the outline keys that no record has, so only lines get one.
  [[nodiscard]] std::optional<std::size_t> guess_start(std::string_view text,
                                                       bool at_end) const override {
    const std::size_t end = lines_.find_record_end(text, 0);
    if (framing_ != Framing::kLines || (end == text.size() && !at_end)) return std::nullopt;
    return end + lines_.record_end_at(text, end);
  }

 private:
  Expectation expected_;
  ReferenceScanner lines_;
  Framing framing_;
};

std::size_t after_spaces(std::string_view text, std::size_t at) {
  return std::min(text.find_first_not_of(" \t\r\n", at), text.size());
}

bool opens_object(std::string_view text, std::size_t at) {
  const std::string_view inside = text.substr(after_spaces(text, at + 1));
  return text.substr(at).starts_with('{') && (inside.starts_with('"') || inside.starts_with('}'));
}

bool opens_array_of_objects(std::string_view text, std::size_t at) {
  if (!text.substr(at).starts_with('[')) return false;
  at = after_spaces(text, at + 1);
  return opens_object(text, at) ||
         (text.substr(at).starts_with(']') && after_spaces(text, at + 1) == text.size());
}

/// Whether `text`, which starts with a bracket, has no more on its line than that value.
bool is_value_alone(std::string_view text) {
  const std::string_view rest = text.substr(std::min(find_value_end(text, 0), text.size()));
  const std::string_view tail = trim(rest.substr(0, rest.find_first_of("\r\n")));
  return tail.empty() || tail == "," || tail.starts_with('{');
}

/// Moves the start of `layout` to the first record, if records are not lines.
Framing find_framing(std::string_view head, Layout& layout) {
  const std::size_t first = after_spaces(head, 0);
  if (opens_array_of_objects(head, first)) {
    layout.data_start += std::min(head.find('{'), head.size());
    return Framing::kArray;
  }
  if (!opens_object(head, first) || !layout.dialect.record_end.empty()) return Framing::kLines;
  // Unlike a line that was cut short, an object that spans lines has a key on its second.
  const std::size_t line_end = std::min(head.find('\n', first), head.size());
  const bool goes_on = head.substr(after_spaces(head, line_end)).starts_with('"');
  if (!goes_on || find_value_end(head, first) <= line_end) return Framing::kLines;
  layout.data_start += first;
  return Framing::kObjects;
}

/// Unlike a record that happens to have a `date`, a `priority` and an `event`.
bool is_telling(const LogValue& value, const Tokens& tokens) {
  const std::string key = lower_case(value.node->key);
  const std::string_view text = tokens.view(value.scalar.cell);
  if (value.key->place == kLogMessage) return key != "event" && value.scalar.kind == kString;
  if (value.key->place != kLogLevel) return true;
  if (value.key->form == LogKey::Form::kSeverityNumber) return true;
  return key != "priority" && text.size() > 1 && !known_level(trim(text)).empty();
}

/// What the first records show of the columns that a log record needs.
struct LogSigns {
  std::size_t records = 0;
  std::array<std::size_t, kLogColumns.size()> given{};
  std::array<std::size_t, kLogColumns.size()> telling{};
  bool has_nanos = false;

  void add(const Walker& walker) {
    ++records;
    for (const std::size_t place : kNeededColumns) {
      bool is_given = false;
      for (const LogValue& value : walker.log_values()) {
        if (value.key->place != place) continue;
        // Some programs always write an empty message, and say all in other keys.
        is_given = is_given || place != kLogMessage ||
                   !trim(walker.tokens.view(value.scalar.cell)).empty();
        if (!value.is_used || value.key->form == LogKey::Form::kNanos) continue;
        telling[place] += is_telling(value, walker.tokens) ? 1 : 0;
        if (place != kLogTime) continue;
        const std::optional<Stamp> stamp = parse_stamp(walker.tokens.view(value.scalar.cell));
        has_nanos = has_nanos || (stamp && stamp->is_cut);
      }
      given[place] += is_given ? 1 : 0;
    }
  }
};

LogSigns look_for_log(sniffing::Window head, const Layout& layout, const Options& options) {
  const ReferenceScanner lines(layout.dialect);
  Strip strip{.at_end = head.at_end, .stop = head.text.size(), .most_rows = kRecordsJudged};
  std::ranges::copy(head.text, strip.text.overwrite(head.text.size()).begin());
  auto outline = std::make_shared<Outline>();
  const Expectation expected{.outline = outline, .options = options, .is_log = true};
  LogSigns signs;
  // The first walk learns the keys, and the second what they hold.
  for (const bool is_second : {false, true}) {
    Outline news;
    strip.news = &news;
    strip.rows.clear();
    RecordSplitter splitter(expected, lines, framing_in(layout));
    if (is_second) splitter.watch = [&](const Walker& walker) { signs.add(walker); };
    splitter.split(strip);
    outline->merge(news);
  }
  return signs;
}

Layout find_json_layout(Text& text, std::uint64_t end, const Options& options) {
  Layout layout = start_line_layout(text, end, options);
  layout.has_header = true;  // Its names are not made up.
  sniffing::Sample sample(text, end, options.record_size_limit());
  sample.skip_lines(options.skip.value_or(0), layout.dialect.line_break());
  layout.detail = static_cast<char>(find_framing(sample.window().text, layout));
  layout.syntax = options.from == "log" ? Syntax::kJsonLog : Syntax::kJson;
  if (options.from == "jsonl") return layout;

  sample.advance(layout.data_start - sample.offset());
  LogSigns signs = look_for_log(sample.window(), layout, options);
  while (signs.records == 0 && sample.can_grow()) {
    sample.grow();
    signs = look_for_log(sample.window(), layout, options);
  }
  bool is_evident = true;
  for (const std::size_t place : kNeededColumns) {
    if (2 * signs.given[place] >= signs.records) layout.detail += static_cast<char>('0' + place);
    is_evident = is_evident && 2 * signs.telling[place] > signs.records;
  }
  if (is_evident) layout.syntax = Syntax::kJsonLog;
  if (layout.is_log() && signs.has_nanos)
    layout.assumptions.emplace_back("times cut to microseconds");
  return layout;
}

}  // namespace
}  // namespace cleave::json

namespace cleave {

InputFormat json_format() {
  return {.find_layout = json::find_json_layout,
          .open = [](const FrontEndSetup& setup) -> std::unique_ptr<FrontEnd> {
            return std::make_unique<json::JsonFrontEnd>(setup);
          }};
}

bool is_json(Text& text, std::uint64_t end, const Options& options) {
  std::string glance(std::min<std::uint64_t>(end, json::kGlanceBytes), '\0');
  glance.resize(text.read_at(0, glance));
  const bool is_log = options.from == "log";
  if (!options.skip && !is_log && glance.find_first_of("{[") == std::string::npos) return false;

  sniffing::Sample sample(text, end, options.record_size_limit());
  sample.skip_lines(options.skip.value_or(0), "\n");
  const std::string_view head = sample.window().text;
  const std::size_t first = json::after_spaces(head, 0);
  if (json::opens_object(head, first) || json::opens_array_of_objects(head, first)) {
    return json::is_value_alone(head.substr(first));
  }
  // A tail may start within a record, and a program may print a banner before its log.
  std::size_t objects = 0;
  std::size_t others = 0;
  for (const std::string_view line : split(head, "\n")) {
    if (json::after_spaces(line, 0) == line.size() ||
        line.starts_with(options.in.comment.value_or("\n"))) {
      continue;
    }
    ++(json::opens_object(line, 0) && json::is_value_alone(line) ? objects : others);
    if (objects + others == json::kRecordsJudged) break;
  }
  return is_log ? 2 * objects >= others && objects > 0 : objects > others;
}

}  // namespace cleave
