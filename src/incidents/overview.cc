#include "incidents/overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "incidents/number_rows.h"
#include "incidents/pool.h"

namespace cleave::incidents {
namespace {

constexpr std::int64_t kMostBuckets = 120;
constexpr std::string_view kFailureColumns = "micros place trace thread extent code request shape";

std::int64_t bucket_seconds_for(std::int64_t seconds) {
  constexpr std::int64_t kRound[] = {1,   2,   5,    10,   15,   30,     60,     120,    300,
                                     600, 900, 1800, 3600, 7200, 10'800, 21'600, 43'200, 86'400};
  const auto fits = [&](std::int64_t size) { return seconds / size + 2 <= kMostBuckets; };
  const std::int64_t* found = std::ranges::find_if(kRound, fits);
  return found != std::end(kRound) ? *found : (seconds / (kMostBuckets - 2) / 86'400 + 1) * 86'400;
}

Timeline count_over_time(sql::Connection& connection, const std::string& ticks,
                         const Totals& totals) {
  Timeline timeline;
  if (!totals.has_times()) return timeline;
  const std::int64_t first = second_of(totals.first_time);
  timeline.bucket_seconds = bucket_seconds_for(second_of(totals.last_time) - first);
  timeline.first_second = floor_divide(first, timeline.bucket_seconds) * timeline.bucket_seconds;
  timeline.buckets.resize(timeline.bucket_of(totals.last_time) + 1);
  NumberRows rows(connection, fmt::format("SELECT (tick - ({})) // {}, sum(records)::BIGINT, "
                                          "sum(errors)::BIGINT FROM {} GROUP BY 1",
                                          timeline.first_second, timeline.bucket_seconds, ticks));
  for (auto row = rows.next(); !row.empty(); row = rows.next()) {
    timeline.buckets[row[0]] = {static_cast<std::uint64_t>(row[1]),
                                static_cast<std::uint64_t>(row[2])};
  }
  return timeline;
}

/// The `most` commonest values of a key of the failures, with the text that `spell` gives the
/// first error of each.
template <typename Spell>
std::vector<Ranked> rank_failures(sql::Connection& connection, const Store& store,
                                  const std::string& failures, std::string_view key,
                                  std::uint64_t most, Spell spell) {
  NumberRows rows(connection, fmt::format("SELECT count(*), min(place), arg_min(extent, place) & "
                                          "4294967295 FROM {0} WHERE {1} <> 0 GROUP BY {1} "
                                          "ORDER BY 1 DESC, 2 LIMIT {2}",
                                          failures, key, std::min<std::uint64_t>(most, INT32_MAX)));
  EventReader reader(store);
  std::vector<Ranked> ranked;
  for (auto row = rows.next(); !row.empty(); row = rows.next()) {
    ranked.push_back(
        {std::string(spell(reader.read(row[1], row[2]))), static_cast<std::uint64_t>(row[0])});
  }
  return ranked;
}

std::vector<Ranked> rank_templates(sql::Connection& connection, sql::Scans& scans,
                                   const Store& store, const TemplateSet& templates,
                                   std::uint64_t most) {
  Pool<std::optional<TemplateFinder>> finders;
  const auto add_shapes = [&](std::vector<Failure>& block) {
    EventReader reader(store);
    const auto finder = finders.take();
    if (!*finder) finder->emplace(templates);
    for (Failure& failure : block) {
      const Event error = reader.read(failure.entry.place, failure.entry.size);
      failure.shape = key_of((*finder)->find(error.message));
    }
  };
  const std::string failures =
      scan_shelf<Failure>(scans, store, store.failures, kFailureColumns, add_shapes);
  TemplateFinder finder(templates);
  return rank_failures(connection, store, failures, "shape", most,
                       [&](const Event& error) { return finder.find(error.message); });
}

// DuckDB's own quantiles hold every value in memory, whereas grouping and sorting spill.
std::vector<Durations> measure_durations(sql::Connection& connection, const std::string& laps,
                                         const Intake& intake) {
  NumberRows rows(connection, fmt::format("SELECT series, bits, count(*) FROM {} GROUP BY ALL "
                                          "ORDER BY 1, 2",
                                          laps));
  std::vector<Durations> all;
  std::int64_t series = -1;
  std::uint64_t passed = 0;
  for (auto row = rows.next(); !row.empty(); row = rows.next()) {
    if (std::exchange(series, row[0]) != row[0]) {
      const Columns& columns = intake.columns();
      all.push_back({columns.durations[series / 2].name, columns.unit_of(series),
                     intake.totals().laps[series]});
      passed = 0;
    }
    for (std::size_t at = 0; at < kPercentiles.size(); ++at) {
      if (passed * 100 >= all.back().count * kPercentiles[at]) continue;
      all.back().percentiles[at] = std::bit_cast<double>(row[1]);
    }
    passed += row[2];
  }
  return all;
}

}  // namespace

std::string percentile_name(std::size_t at) {
  return kPercentiles[at] == 100 ? "max" : fmt::format("p{}", kPercentiles[at]);
}

Overview take_overview(sql::Connection& connection, sql::Scans& scans, const Store& store,
                       const Intake& intake, const TemplateSet& templates, std::uint64_t top) {
  const Totals& totals = intake.totals();
  Overview overview{.totals = totals, .is_utc = intake.columns().is_utc()};
  overview.timeline = count_over_time(
      connection, scan_shelf(scans, store, store.ticks, "tick records errors"), totals);
  if (store.laps.rows > 0) {
    overview.durations =
        measure_durations(connection, scan_shelf(scans, store, store.laps, "series bits"), intake);
  }
  if (totals.errors == 0) {
    overview.failed_requests = 0;
    return overview;
  }
  const std::string failures = scan_shelf(scans, store, store.failures, kFailureColumns);
  if (totals.errors_with_request > 0) {
    const std::string query = "SELECT count(*) FROM (SELECT DISTINCT request FROM " + failures;
    overview.failed_requests = NumberRows(connection, query + " WHERE request <> 0)").next()[0];
  }
  overview.top_errors = rank_templates(connection, scans, store, templates, top);
  if (totals.errors_with_code == 0) return overview;
  overview.top_codes = rank_failures(connection, store, failures, "code", top,
                                     [](const Event& error) { return error.code; });
  return overview;
}

}  // namespace cleave::incidents
