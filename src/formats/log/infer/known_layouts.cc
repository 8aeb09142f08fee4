// Layouts that a standard or a widely used program defines.
#include "formats/log/infer/draft.h"

namespace cleave::log_draft {

constexpr std::string_view kSyslogStamp = "Mar 15 14:22:08";
constexpr double kContainerShare = 0.9;   // The runtime wraps every line.
constexpr double kRequestShare = 0.6;     // Port scanners send garbage instead of requests.
constexpr double kLevelBelowShare = 0.7;  // Of timestamps. Others start a line of a message.
constexpr FirstLineShare kRfc5424Share{0.1, 0.5};  // Messages may have many lines.

// `Mar 15 14:22:08 web1 cron[7]: started`, or the same with another timestamp.
bool try_syslog(Inference& log) {
  for (Draft& draft : outline(log.stamped)) {
    const std::string_view stamp = draft.parts.back().values[0];
    const bool is_rfc3164 = is_letter(stamp[0]) && stamp.size() <= kSyslogStamp.size();
    if (extend_as_syslog(draft, is_rfc3164)) {
      add_header(std::move(draft), log.grammar);
    } else if (log.grammar.headers.empty()) {
      return false;
    }
  }
  return true;
}

// The Kubernetes format: `2024-03-15T14:22:08Z stdout F started`.
bool try_container_log(Inference& log) {
  const auto is_wrapped = [](const AnchoredLine& line) {
    const std::string_view start = line.text.substr(line.anchors[0].size, 9);
    return (start.starts_with(" stdout ") || start.starts_with(" stderr ")) &&
           is_among(start.back(), "FP");
  };
  if (!is_share_of(log.stamped, kContainerShare, is_wrapped)) return false;
  log.grammar.headers = {{{{.kind = Kind::kStamp, .after = " "},
                           {.after = " ", .column = log.grammar.column("stream")},
                           {.after = " ", .column = log.grammar.column(kPartColumn)}}}};
  log.grammar.needs_message = false;
  return true;
}

// `<165>1 2024-03-15T14:22:08Z web1 shop 7 ID47 [a@1 b="c"] started`.
bool try_rfc5424(Inference& log) {
  const auto has_version = [](std::string_view line) {
    const std::size_t end = line.find(">1 ");
    return line.starts_with('<') && end <= 4 && is_number(line.substr(1, end - 1));
  };
  if (!is_share_of(log.lines, kRfc5424Share.given(has_version(log.lines[0])), has_version))
    return false;
  const auto word = [&](std::string_view name) {
    return LogStep{.after = " ", .column = log.grammar.column(name)};
  };
  LogHeader header{{{.kind = Kind::kPriority,
                     .before = "<",
                     .after = ">1 ",
                     .column = log.grammar.column("facility")},
                    {.kind = Kind::kStamp, .after = " "},
                    word("host"),
                    word("logger"),
                    word("pid"),
                    word("message_id"),
                    {.kind = Kind::kElements,
                     .value = LogStep::Value::kContext,
                     .after = " ",
                     .column = log.grammar.column("context")}}};
  // The format lets a sender leave out the time, and the message.
  log.grammar.headers = {header, header};
  log.grammar.headers[1].steps[0].after += "- ";
  log.grammar.headers[1].steps.erase(log.grammar.headers[1].steps.begin() + 1);
  log.grammar.needs_time = true;
  log.grammar.needs_message = false;
  return true;
}

// Apache's and nginx's common and combined formats, with any further fields.
bool try_access_log(Inference& log) {
  LogGrammar& grammar = log.grammar;
  std::vector<AnchoredLine> requests;
  for (const AnchoredLine& line : log.stamped) {
    const std::size_t quote = line.text.find('"', line.anchors[0].at);
    if (quote != std::string_view::npos && is_request(line.text.substr(quote + 1)))
      requests.push_back(line);
  }
  if (!is_share(requests.size(), kRequestShare, log.stamped.size())) return false;
  std::vector<Draft> drafts = outline(requests, kMostHeaders, true);
  // The longest header goes first, since a shorter one would fit the start of its lines.
  std::ranges::stable_sort(drafts, std::greater(),
                           [](const Draft& draft) { return draft.parts.size(); });
  grammar.body = LogGrammar::Body::kNothing;
  grammar.needs_message = false;
  for (Draft& draft : drafts) add_header(std::move(draft), grammar);
  // A line may stop after its size, as in the common format.
  for (std::size_t at = 0, count = grammar.headers.size(); at < count; ++at) {
    LogHeader header = grammar.headers[at];
    const auto bytes = std::ranges::find_if(
        header.steps, [&](const LogStep& step) { return grammar.names[step.column] == "bytes"; });
    if (bytes == header.steps.end()) continue;
    bytes->after = " ";
    header.steps.erase(bytes + 1, header.steps.end());
    grammar.headers.push_back(std::move(header));
  }
  for (LogHeader& header : grammar.headers) {
    if (!header.steps.back().after.ends_with(' ')) header.steps.back().after += ' ';
  }
  grammar.column(kExtraColumn);
  return true;
}

// A line with the time, the class and the method, and below it `LEVEL: message`.
bool try_java_util_logging(Inference& log) {
  std::size_t levels = 0;
  std::size_t stamps = 0;
  for (std::size_t at = 1; at < std::min(log.all.size(), kMostDraftedLines); ++at) {
    if (!log.clock.parse(log.all[at - 1])) continue;
    ++stamps;
    const std::size_t colon = log.all[at].find(": ");
    levels += colon > 2 && colon < 10 && !known_level(log.all[at].substr(0, colon)).empty() ? 1 : 0;
  }
  if (!is_share(levels, kLevelBelowShare, stamps)) return false;
  log.grammar.headers = {{{{.kind = Kind::kStamp, .after = " "},
                           {.after = " ", .column = kLogLogger},
                           {.kind = Kind::kFree, .column = log.grammar.column("method")}}}};
  log.grammar.body = LogGrammar::Body::kLevelOnNext;
  return true;
}

}  // namespace cleave::log_draft
