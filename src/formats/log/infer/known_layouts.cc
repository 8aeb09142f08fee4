// Layouts that a standard or a widely used program defines.
#include <map>

#include "formats/log/infer/draft.h"

namespace cleave::log_draft {
namespace {

constexpr std::string_view kSyslogStamp = "Mar 15 14:22:08";
constexpr double kContainerShare = 0.9;   // The runtime wraps every line.
constexpr double kRequestShare = 0.6;     // Port scanners send garbage instead of requests.
constexpr double kLevelBelowShare = 0.7;  // Of timestamps. Others start a line of a message.
constexpr FirstLineShare kRfc5424Share{0.1, 0.5};  // Messages may have many lines.
constexpr std::size_t kMostPairKeys = 200;
constexpr FirstLineShare kLogfmtShare{0.2, 0.6};  // A Go panic adds many lines without pairs.
constexpr std::size_t kWordsInPlainLine = 4;      // What a line without pairs counts as.
// If this share of the lines has the key, a record without it is bad.
constexpr double kNeedsTimeShare = 0.6;
constexpr double kNeedsLevelShare = 0.7;
constexpr double kNeedsMessageShare = 0.75;

std::optional<LogSpelling> meaning_of(const Part& key, const Inference& log) {
  const auto is_time = [&](std::string_view value) { return log.clock.parse(value).has_value(); };
  const auto has_unit = [](std::string_view value) { return to_milliseconds(value).has_value(); };
  const auto is_level = [](std::string_view value) {
    std::string scratch;
    return !known_level(normal_level(value, scratch)).empty();
  };
  if (is_duration_key(key.name) && key.mostly(has_unit))
    return LogSpelling{kDurationColumn, SIZE_MAX};
  if (key.name == "at" && key.mostly(is_level))
    return LogSpelling{kLogColumns[kLogLevel], SIZE_MAX};
  const std::optional<LogSpelling> spelling = log_column_for(key.name);
  if (!spelling) return std::nullopt;
  if (spelling->column == kLogColumns[kLogTime] &&
      (!log.grammar.headers.empty() || !key.mostly(is_time, kHalf)))
    return std::nullopt;
  if (spelling->column == kLogColumns[kLogLevel] && !key.mostly(is_level, kHalf))
    return std::nullopt;
  // Unlike in JSON logs, `name` and `target` are more often data than the logger.
  return key.name == "name" || key.name == "target" ? std::nullopt : spelling;
}

void name_keys(std::span<const Part> keys, std::size_t lines, Inference& log) {
  LogGrammar& grammar = log.grammar;
  std::map<std::string_view, std::pair<std::size_t, const Part*>> best;
  for (const Part& key : keys) {
    const std::optional<LogSpelling> meaning = meaning_of(key, log);
    if (!meaning) continue;
    const auto [place, is_new] = best.emplace(meaning->column, std::pair(meaning->rank, &key));
    if (meaning->rank < place->second.first) place->second = {meaning->rank, &key};
  }
  const auto is_usual = [&](LogColumn column, double share) {
    return best.contains(kLogColumns[column]) &&
           is_share(best[kLogColumns[column]].second->values.size(), share, lines);
  };
  // With `date=2024-03-15 time=14:22:08`, both keys go to the timestamp.
  const auto time =
      is_usual(kLogTime, 0) ? log.clock.parse(best["timestamp"].second->values[0]) : std::nullopt;
  const bool has_bare_time = time && time->date == Stamp::Date::kNone;
  for (const auto& [column, key] : best) grammar.column(column);
  for (const Part& key : keys) {
    const auto chosen =
        std::ranges::find(best, &key, [](const auto& one) { return one.second.second; });
    const std::size_t column =
        chosen != best.end() ? grammar.column(chosen->first)
        : has_bare_time && key.name == "date"
            ? +kLogTime
            : grammar.new_column(key.name == kExtraColumn ? "extra_2" : key.name);
    grammar.keys.push_back({key.name, column});
  }
  grammar.needs_time = grammar.needs_time || is_usual(kLogTime, kNeedsTimeShare);
  if (grammar.headers.empty()) grammar.needs_level = is_usual(kLogLevel, kNeedsLevelShare);
  grammar.needs_message = is_usual(kLogMessage, kNeedsMessageShare);
}

}  // namespace

bool add_keys(std::span<const std::string_view> bodies, Inference& log) {
  std::vector<Part> keys;
  std::map<std::string_view, std::size_t> places;
  std::size_t pairs = 0;
  std::size_t words = 0;
  for (std::string_view body : bodies) {
    const bool is_pairs = starts_with_pair(body);
    if (!is_pairs) words += kWordsInPlainLine;
    while (is_pairs && !body.empty()) {
      const Pair pair = take_pair(body);
      ++(pair.key.empty() ? words : pairs);
      if (pair.key.empty() || !is_utf8(pair.key) ||
          (keys.size() == kMostPairKeys && !places.contains(pair.key)))
        continue;
      const auto [place, is_new] = places.emplace(pair.key, keys.size());
      if (is_new) keys.push_back({.name = std::string(pair.key)});
      keys[place->second].values.push_back(pair.value);
    }
  }
  if (pairs <= 2 * words) return false;
  log.grammar.body = LogGrammar::Body::kPairs;
  name_keys(keys, bodies.size(), log);
  log.grammar.column(kExtraColumn);
  return true;
}

// `level=info msg="started" port=80`, in which each key becomes a column.
bool try_logfmt(Inference& log) {
  const double share = kLogfmtShare.given(starts_with_pair(log.lines[0]));
  if (!is_share_of(log.lines, share, starts_with_pair)) return false;
  std::vector<std::string_view> bodies;
  std::ranges::copy_if(log.all, std::back_inserter(bodies), starts_with_pair);
  return add_keys(bodies, log);
}

bool try_stamped_logfmt(Inference& log) {
  std::vector<std::string_view> bodies;
  for (const auto& [text, anchors] : log.stamped) {
    bodies.push_back(anchors[0].at > 0 ? "" : trim(text.substr(anchors[0].size)));
  }
  log.grammar.headers = {{{{.kind = Kind::kStamp, .after = " "}}}};
  if (add_keys(bodies, log)) return true;
  log.grammar.headers.clear();
  return false;
}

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
