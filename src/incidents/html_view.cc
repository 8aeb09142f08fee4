#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "core/arithmetic.h"
#include "core/strings.h"
#include "incidents/html_template.h"
#include "incidents/views.h"
#include "report/page.h"

namespace cleave::incidents {
namespace {

using View = nlohmann::json;

constexpr std::size_t kLabelCharacters = 200;
constexpr std::size_t kToneCount = 6;       // As many as the style has.
constexpr double kTimelineHeight = 100;     // As in the template's viewBox.
constexpr double kLowestTimelineBar = 2.5;  // One error among thousands must still show.
constexpr std::size_t kAxisTicks = 5;
constexpr std::string_view kNoCause = "unexplained";

std::string label(std::string_view text) { return visible(text, kLabelCharacters); }

class PageView {
 public:
  PageView(const Overview& overview, const CauseSummary& summary, std::size_t top)
      : overview_(overview),
        totals_(overview.totals),
        summary_(summary),
        causes_(summary.causes()),
        top_(top) {}

  [[nodiscard]] View page() const {
    const std::string period = period_text(overview_);
    View view{{"title", title()},
              {"tone", totals_.errors > 0 ? "bad" : "good"},
              {"period", counted(overview_.files, "file") + (period.empty() ? "" : " · " + period)},
              {"notes", caveats(overview_)},
              {"counts", tiles()},
              {"causes", causes()},
              {"rankings", View::array()},
              {"durations", View::array()},
              {"incidents", View::array()},
              {"shown", shown()},
              {"version", CLEAVE_VERSION}};
    if (totals_.has_times()) view["timeline"] = timeline();
    add_ranking(view["rankings"], "errors", overview_.top_errors);
    add_ranking(view["rankings"], "codes", overview_.top_codes);
    add_durations(view);
    for (const CauseSummary::Sample& sample : summary_.samples()) {
      view["incidents"].push_back(incident(sample.incident));
    }
    return view;
  }

 private:
  [[nodiscard]] std::string title() const {
    if (totals_.errors == 0) return "No errors";
    return fmt::format("{}, {} with a likely cause", counted(totals_.errors, "error"),
                       causes_.empty() ? "none" : grouped(summary_.explained()));
  }

  [[nodiscard]] std::string shown() const {
    if (summary_.samples().size() == totals_.errors) return "one for each error";
    return fmt::format("{} of {}: the first, and the first of each kind; --output has all",
                       summary_.samples().size(), grouped(totals_.errors));
  }

  [[nodiscard]] std::string tone(const Rule* rule) const {
    if (rule == nullptr) return "none";
    const auto name = [](const CauseSummary::Cause* cause) { return cause->rule->name; };
    const auto rank = std::ranges::find(causes_, rule->name, name) - causes_.begin();
    return fmt::format("c{}", rank % kToneCount);
  }

  [[nodiscard]] View tiles() const {
    View list = View::array();
    const auto add = [&](std::string_view name, std::uint64_t count, const std::string& note) {
      list.push_back({{"name", name}, {"count", grouped(count)}, {"note", note}});
    };
    const std::uint64_t read = totals_.records + overview_.invalid;
    add("read", read, "records");
    add("invalid", overview_.invalid, percent_text(share_of(overview_.invalid, read)));
    add("errors", totals_.errors, percent_text(share_of(totals_.errors, totals_.records)));
    if (overview_.failed_requests) add("failed requests", *overview_.failed_requests, "distinct");
    add("explained", summary_.explained(),
        percent_text(share_of(summary_.explained(), totals_.errors)) + " of the errors");
    return list;
  }

  [[nodiscard]] View causes() const {
    View list = View::array();
    const auto add = [&](const Rule* rule, std::uint64_t count) {
      list.push_back({{"name", rule != nullptr ? label(rule->name) : std::string(kNoCause)},
                      {"meaning", rule != nullptr ? label(rule->meaning) : "No rule fits these."},
                      {"tone", tone(rule)},
                      {"count", grouped(count)}});
    };
    for (const CauseSummary::Cause* cause : causes_) add(cause->rule, cause->count);
    if (totals_.errors > summary_.explained()) add(nullptr, totals_.errors - summary_.explained());
    return list;
  }

  void add_bars(View& bars, std::size_t bucket, std::uint64_t highest) const {
    std::uint64_t rest = overview_.timeline.buckets[bucket].errors;
    double top = kTimelineHeight;
    const auto stack = [&](const Rule* rule, std::uint64_t count) {
      if (count == 0) return;
      const double height =
          std::max(share_of(count, highest) * kTimelineHeight, kLowestTimelineBar);
      top -= height;
      rest -= count;
      bars.push_back({{"x", bucket},
                      {"y", fmt::format("{:.1f}", top)},
                      {"height", fmt::format("{:.1f}", height)},
                      {"tone", tone(rule)}});
    };
    for (const CauseSummary::Cause* cause : causes_) stack(cause->rule, cause->in_bucket[bucket]);
    stack(nullptr, rest);
  }

  [[nodiscard]] View timeline() const {
    const Timeline& line = overview_.timeline;
    const std::size_t count = line.buckets.size();
    const std::uint64_t errors =
        std::ranges::max(line.buckets, {}, &Timeline::Bucket::errors).errors;
    const std::uint64_t records =
        std::ranges::max(line.buckets, {}, &Timeline::Bucket::records).records;
    View view{{"step", span_text(line.start_of(1) - line.start_of(0))},
              {"top", counted(errors, "error")},
              {"top_records", grouped(records)},
              {"width", count},
              {"bars", View::array()}};
    std::string volume = "0,100";
    for (std::size_t at = 0; at < count; ++at) {
      const Timeline::Bucket& bucket = line.buckets[at];
      const double level = kTimelineHeight * (1 - share_of(bucket.records, records));
      volume += fmt::format(" {0},{2:.1f} {1},{2:.1f}", at, at + 1, level);
      add_bars(view["bars"], at, errors);
      view["labels"].push_back(fmt::format("{}: {} in {} ({})", second_text(line.start_of(at)),
                                           counted(bucket.errors, "error"),
                                           counted(bucket.records, "record"),
                                           percent_text(share_of(bucket.errors, bucket.records))));
    }
    view["volume"] = fmt::format("{} {},100", volume, count);
    const std::int64_t span = line.start_of(count) - line.start_of(0);
    for (std::int64_t tick = 0; tick < std::int64_t{kAxisTicks}; ++tick) {
      const std::int64_t time = line.start_of(0) + span / std::int64_t{kAxisTicks - 1} * tick;
      const bool is_within_a_day = span < 86'400'000'000;
      view["ticks"].push_back(is_within_a_day ? second_text(time).substr(11)
                                              : second_text(time).substr(0, 16));
    }
    return view;
  }

  void add_ranking(View& rankings, std::string_view name, const std::vector<Ranked>& ranked) const {
    if (ranked.empty()) return;
    View rows = View::array();
    for (const Ranked& row : ranked | std::views::take(top_)) {
      rows.push_back({{"count", grouped(row.count)},
                      {"width", fmt::format("{:.1f}", 100 * share_of(row.count, ranked[0].count))},
                      {"text", label(row.text)}});
    }
    rankings.push_back({{"id", name}, {"title", fmt::format("Top {}", name)}, {"rows", rows}});
  }

  void add_durations(View& view) const {
    for (std::size_t at = 0; at < kPercentiles.size(); ++at) {
      view["percentiles"].push_back(percentile_name(at));
    }
    for (const Durations& durations : overview_.durations | std::views::take(top_)) {
      View row{{"column", label(durations.column)}};
      for (std::size_t at = 0; at < kPercentiles.size(); ++at) {
        row["values"].push_back(duration_text(durations, at));
      }
      view["durations"].push_back(std::move(row));
    }
  }

  static View incident_line(const Incident::Line& line, const Event& error) {
    const Event& event = *line.event;
    std::string message;
    for (std::string_view text : split(event.message, "\n")) {
      if (text.ends_with('\r')) text.remove_suffix(1);
      message += message.empty() ? "" : "\n";
      message += text.starts_with('\t') ? "    " + visible(trim(text)) : visible(text);
    }
    const double offset = static_cast<double>(event.time - error.time) / 1e6;
    return {
        {"role", name_of(line.role)},
        {"offset", line.role == Incident::Role::kError ? "" : fmt::format("{:+.3f} s", offset)},
        {"level", visible(event.level, 12)},
        {"path", label(event.file)},
        {"place", fmt::format("{}:{}", visible(event.file.substr(event.file.rfind('/') + 1), 40),
                              event.line)},
        {"message", std::move(message)}};
  }

  [[nodiscard]] View incident(const Incident& incident) const {
    const Event& error = incident.error;
    std::string about = fmt::format("Incident {}", incident.number);
    for (const auto& [name, value] :
         {std::pair{"trace", error.trace_id}, std::pair{"thread", error.thread},
          std::pair{"logger", error.logger}, std::pair{"code", error.code}}) {
      if (!value.empty()) about += fmt::format(" · {} {}", name, label(value));
    }
    if (incident.events_omitted > 0) {
      about += fmt::format(" · {} not shown", counted(incident.events_omitted, "further event"));
    }
    View view{
        {"time", time_text(error.time, false, ' ')},
        {"cause", incident.cause != nullptr ? label(incident.cause->name) : std::string(kNoCause)},
        {"tone", tone(incident.cause)},
        {"is_open", !causes_.empty() && causes_[0]->first == &incident},
        {"source", label(error.source)},
        {"headline", label(error.headline())},
        {"about", std::move(about)}};
    for (const Incident::Line& line : incident.all_lines()) {
      view["lines"].push_back(incident_line(line, error));
    }
    return view;
  }

  const Overview& overview_;
  const Totals& totals_;
  const CauseSummary& summary_;
  const std::vector<const CauseSummary::Cause*> causes_;
  const std::size_t top_;
};

}  // namespace

std::string html_view(const Overview& overview, const CauseSummary& summary, std::size_t top) {
  return render_page(kIncidentsStyle, kIncidentsBody, PageView(overview, summary, top).page());
}

}  // namespace cleave::incidents
