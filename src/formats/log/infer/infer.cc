// `infer_grammar` of grammar.h. Its stages are in order at the end of this file.
#include "formats/log/infer/draft.h"

namespace cleave::log_draft {
namespace {

constexpr std::size_t kLeadingLines = 20;  // Always drafted, since start-up may use its own layout.
constexpr double kRareHeaderShare = 0.02;  // Rarer layouts are left to the parser's fallback.

// Indented lines belong to stack traces. Of the others, a few hundred are spread over the sample.
Inference select_lines(std::span<const std::string_view> lines, const ClockRules& rules) {
  Inference log{{.clock = rules}, LogClock(rules)};
  std::ranges::copy_if(lines, std::back_inserter(log.all), [](std::string_view line) {
    return !trim(line).empty() && line[0] != '\t' && !line.starts_with("    ");
  });
  const std::size_t step = 1 + log.all.size() / kMostDraftedLines;
  for (std::size_t at = 0; at < log.all.size(); at += at < kLeadingLines ? 1 : step) {
    log.lines.push_back(log.all[at]);
  }
  return log;
}

// How a record starts, so that the parser can tell a damaged timestamp from a continuation line.
std::string usual_start(const AnchoredLine& line) {
  constexpr std::ptrdiff_t kLeastDigits = 6;  // Fewer are too common at the start of other lines.
  std::string start(line.text.substr(0, std::string_view("2024-03-15 14").size()));
  std::ranges::replace_if(start, is_digit, '0');
  return line.anchors[0].at <= 1 && std::ranges::count(start, '0') >= kLeastDigits ? start : "";
}

// What follows the last anchor in each line, if that is mostly logfmt with the message in it.
std::vector<std::string_view> logfmt_bodies(const Draft& draft) {
  std::vector<std::string_view> bodies;
  for (const StepCursor& cursor : draft.cursors) {
    const std::string_view body = trim(cursor.rest());
    if (starts_with_pair(body) && contains(body, "msg=")) bodies.push_back(body);
  }
  if (!is_share(bodies.size(), kMostly, draft.cursors.size())) bodies.clear();
  return bodies;
}

// Extends each draft up to the message, and names its fields.
void add_headers(std::vector<Draft> drafts, std::size_t lines, Inference& log) {
  for (Draft& draft : drafts) {
    const bool is_first = log.grammar.headers.empty();
    if (!is_first && !is_share(draft.cursors.size(), kRareHeaderShare, lines)) break;
    const auto bodies = is_first ? logfmt_bodies(draft) : std::vector<std::string_view>();
    extend(draft);
    if (!bodies.empty())
      std::erase_if(draft.parts, [](const Part& part) { return part.step.is_optional; });
    add_header(std::move(draft), log.grammar);
    add_keys(bodies, log);
  }
}

bool try_levels(Inference& log, std::span<const AnchoredLine> lines, LevelSearch search) {
  std::vector<Draft> drafts = find_levels(log, lines, search);
  if (drafts.empty()) return false;
  log.grammar.needs_level = true;
  add_headers(std::move(drafts), lines.size(), log);
  for (LogHeader& header : log.grammar.headers) {
    header.takes_any_level =
        search == LevelSearch::kLoose && log.grammar.needs_time && !header.takes_letters;
  }
  return true;
}

void infer(Inference& log) {
  using enum LevelSearch;
  // 1. Two layouts show at the start of a line, with or without a timestamp.
  if (log.lines.empty() || try_logfmt(log) || try_rfc5424(log)) return;

  // 2. Find the timestamps. Without any, a level is all that can mark a record.
  log.stamped = find_timestamps(log);
  if (log.stamped.empty()) {
    std::vector<AnchoredLine> plain;
    for (const std::string_view line : log.lines) plain.push_back({line});
    if (!try_levels(log, plain, kStrict)) try_levels(log, plain, kLoose);
    return;
  }
  log.grammar.needs_time = true;
  log.grammar.usual_start = usual_start(log.stamped[0]);

  // 3. These two may have a level in a pair or in the message, which is no field of the header.
  if (try_stamped_logfmt(log) || try_syslog(log)) return;
  // 4. Most logs have a well-known level.
  if (try_levels(log, log.stamped, kStrict)) return;
  // 5. These have no level in the first line, but a loose search might find one, such as the
  // `F` with which a container runtime marks a full line.
  if (try_container_log(log) || try_access_log(log) || try_java_util_logging(log)) return;
  // 6. The level may be a letter or a rare word. Otherwise the timestamp is the only anchor.
  if (!try_levels(log, log.stamped, kLoose))
    add_headers(outline(log.stamped), log.stamped.size(), log);
}

}  // namespace
}  // namespace cleave::log_draft

cleave::LogGrammar cleave::infer_grammar(std::span<const std::string_view> lines,
                                         const ClockRules& clock) {
  log_draft::Inference log = log_draft::select_lines(lines, clock);
  log_draft::infer(log);
  return std::move(log.grammar);
}
