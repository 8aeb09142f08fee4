#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/arithmetic.h"
#include "core/strings.h"
#include "incidents/views.h"

namespace cleave::incidents {
namespace {

constexpr std::size_t kTerminalCharacters = 110;
constexpr std::size_t kSparkColumns = 60;

std::string sparkline(const Overview& overview) {
  constexpr std::string_view kBars[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const Timeline& timeline = overview.timeline;
  const std::size_t step = (timeline.buckets.size() + kSparkColumns - 1) / kSparkColumns;
  std::vector<Timeline::Bucket> columns((timeline.buckets.size() + step - 1) / step);
  for (std::size_t at = 0; at < timeline.buckets.size(); ++at) {
    columns[at / step].records += timeline.buckets[at].records;
    columns[at / step].errors += timeline.buckets[at].errors;
  }
  const auto peak = std::ranges::max_element(columns, {}, &Timeline::Bucket::errors);
  if (peak->errors == 0) return "";
  std::string bars;
  for (const Timeline::Bucket& column : columns) {
    bars += kBars[(column.errors * 8 + peak->errors - 1) / peak->errors];
  }
  return fmt::format("\nErrors in each {}\n  {}\n  most: {} of {} ({}) from {}\n",
                     span_text(timeline.start_of(step) - timeline.start_of(0)), bars,
                     grouped(peak->errors), counted(peak->records, "record"),
                     percent_text(share_of(peak->errors, peak->records)),
                     second_text(timeline.start_of((peak - columns.begin()) * step)));
}

std::string ranking_lines(std::string_view title, const std::vector<Ranked>& rows,
                          std::size_t top) {
  if (rows.empty()) return "";
  std::string text = fmt::format("\n{}\n", title);
  for (const Ranked& row : rows | std::views::take(top)) {
    text += fmt::format("  {:>{}}  {}\n", grouped(row.count), grouped(rows[0].count).size(),
                        visible(row.text, kTerminalCharacters));
  }
  return text;
}

std::string evidence_line(const Event& event) {
  const std::string time = time_text(event.time, false);
  return fmt::format("    {} {}:{} {}\n", time.substr(time.find('T') + 1), visible(event.file),
                     event.line, visible(event.headline(), kTerminalCharacters));
}

std::string cause_lines(const Overview& overview, const CauseSummary& summary) {
  if (overview.totals.errors == 0) return "";
  std::string text = "\nLikely causes\n";
  for (const CauseSummary::Cause* cause : summary.causes()) {
    text += fmt::format("  {}: {}{}\n", visible(cause->rule->name), counted(cause->count, "error"),
                        cause->count > 1 ? ", the first of them" : "");
    for (const Event& event : cause->first->precursors) text += evidence_line(event);
    text += evidence_line(cause->first->error);
  }
  const std::uint64_t rest = overview.totals.errors - summary.explained();
  return rest == 0 ? text : text + fmt::format("  no rule explains {}\n", counted(rest, "error"));
}

}  // namespace

std::string period_text(const Overview& overview) {
  if (!overview.totals.has_times()) return "";
  const std::string first = second_text(overview.totals.first_time);
  const std::string last = second_text(overview.totals.last_time);
  const bool is_one_day = last.starts_with(first.substr(0, 10));
  return fmt::format("{} to {}{}", first, last.substr(is_one_day ? 11 : 0),
                     overview.is_utc ? " UTC" : "");
}

std::string duration_text(const Durations& durations, std::size_t percentile) {
  const double value = durations.percentiles[percentile];
  return (value >= 1000 && value < 1e18 ? grouped(std::llround(value))
                                        : fmt::format("{:.4g}", value)) +
         (durations.unit.empty() ? "" : " " + durations.unit);
}

std::vector<std::string> caveats(const Overview& overview) {
  std::vector<std::string> notes;
  if (const std::uint64_t count = overview.totals.judged_by_words; count > 0) {
    notes.push_back(fmt::format("in {} without a level, words such as 'failed' mark an error",
                                counted(count, "record")));
  }
  if (const std::uint64_t count = overview.totals.untimed; count > 0) {
    notes.push_back(
        fmt::format("the timeline and the events around errors leave out {} without a time",
                    counted(count, "record")));
  }
  return notes;
}

std::string terminal_view(const Overview& overview, const CauseSummary& summary, std::size_t top) {
  const Totals& totals = overview.totals;
  std::string text = fmt::format("{} in {}", counted(totals.records + overview.invalid, "record"),
                                 counted(overview.files, "file"));
  if (overview.invalid > 0) text += fmt::format(" ({} invalid)", grouped(overview.invalid));
  if (totals.has_times()) text += ", " + period_text(overview);
  text += fmt::format("\n{} ({})", counted(totals.errors, "error"),
                      percent_text(share_of(totals.errors, totals.records)));
  if (overview.failed_requests.value_or(0) > 0) {
    text += ", " + counted(*overview.failed_requests, "failed request");
  }
  text += '\n';
  for (const Durations& durations : overview.durations) {
    text += visible(durations.column, kTerminalCharacters);
    for (std::size_t at = 0; at < kPercentiles.size(); ++at) {
      text += fmt::format("{} {} {}", at == 0 ? ':' : ',', percentile_name(at),
                          duration_text(durations, at));
    }
    text += '\n';
  }
  if (totals.has_times()) text += sparkline(overview);
  return text + ranking_lines("Top errors", overview.top_errors, top) +
         ranking_lines("Top codes", overview.top_codes, top) + cause_lines(overview, summary);
}

}  // namespace cleave::incidents
