#include "incidents/overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "incidents/pool.h"

namespace cleave::incidents {
namespace {

constexpr std::int64_t kMostBuckets = 120;

// The smallest round size that covers `seconds` in `kMostBuckets`, with a partial one at each end.
std::int64_t bucket_seconds_for(std::int64_t seconds) {
  constexpr std::int64_t kRound[] = {1,   2,   5,    10,   15,   30,     60,     120,    300,
                                     600, 900, 1800, 3600, 7200, 10'800, 21'600, 43'200, 86'400};
  const auto fits = [&](std::int64_t size) { return seconds / size + 2 <= kMostBuckets; };
  const std::int64_t* found = std::ranges::find_if(kRound, fits);
  return found != std::end(kRound) ? *found : (seconds / (kMostBuckets - 2) / 86'400 + 1) * 86'400;
}

Timeline count_over_time(StoreDatabase& database, const Totals& totals) {
  Timeline timeline;
  if (!totals.has_times()) return timeline;
  const std::int64_t first = second_of(totals.first_time);
  timeline.bucket_seconds = bucket_seconds_for(second_of(totals.last_time) - first);
  timeline.first_second = floor_divide(first, timeline.bucket_seconds) * timeline.bucket_seconds;
  timeline.buckets.resize(timeline.bucket_of(totals.last_time) + 1);
  NumberRows rows = database.query(fmt::format(
      "SELECT (tick - ({})) // {}, sum(records)::BIGINT, sum(errors)::BIGINT FROM {} GROUP BY 1",
      timeline.first_second, timeline.bucket_seconds, database.table(database.store.seconds)));
  for (auto row = rows.next(); !row.empty(); row = rows.next()) {
    timeline.buckets[row[0]] = {static_cast<std::uint64_t>(row[1]),
                                static_cast<std::uint64_t>(row[2])};
  }
  return timeline;
}

/// Ranks the errors by how often each value of the column `key` occurs, and keeps the top `most`.
/// `text_of` gives a value's text, from the first error that has it.
template <typename TextOf>
std::vector<Ranked> rank_errors(StoreDatabase& database, const std::string& errors,
                                std::string_view key, std::uint64_t most, TextOf text_of) {
  NumberRows rows = database.query(fmt::format(
      "SELECT count(*), min(address), arg_min(size_and_flags, address) & 4294967295 FROM {0} "
      "WHERE {1} <> 0 GROUP BY {1} ORDER BY 1 DESC, 2 LIMIT {2}",
      errors, key, std::min<std::uint64_t>(most, INT32_MAX)));
  EventReader reader(database.store);
  std::vector<Ranked> ranked;
  for (auto row = rows.next(); !row.empty(); row = rows.next()) {
    ranked.push_back(
        {std::string(text_of(reader.read(row[1], row[2]))), static_cast<std::uint64_t>(row[0])});
  }
  return ranked;
}

std::vector<Ranked> rank_templates(StoreDatabase& database, const TemplateSet& templates,
                                   std::uint64_t most) {
  Pool<std::optional<TemplateFinder>> finders;
  const auto add_template_keys = [&](std::vector<ErrorEntry>& block) {
    EventReader reader(database.store);
    const auto finder = finders.take();
    if (!*finder) finder->emplace(templates);
    for (ErrorEntry& row : block) {
      const Event error = reader.read(row.entry.offset, row.entry.size);
      row.template_key = key_of((*finder)->find(error.message));
    }
  };
  const std::string errors = database.table(database.store.errors, add_template_keys);
  TemplateFinder finder(templates);
  return rank_errors(database, errors, "template_key", most,
                     [&](const Event& error) { return finder.find(error.message); });
}

// DuckDB's quantile functions hold every value in memory, while grouping and sorting can spill.
std::vector<Durations> measure_durations(StoreDatabase& database, const LogSink& sink) {
  NumberRows rows =
      database.query(fmt::format("SELECT series, bits, count(*) FROM {} GROUP BY ALL ORDER BY 1, 2",
                                 database.table(database.store.durations)));
  std::vector<Durations> all;
  std::int64_t series = -1;
  std::uint64_t passed = 0;
  for (auto row = rows.next(); !row.empty(); row = rows.next()) {
    if (std::exchange(series, row[0]) != row[0]) {
      const Columns& columns = sink.columns();
      all.push_back({columns.durations[series / 2].name, columns.unit_of(series),
                     sink.totals().durations[series]});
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

Overview make_overview(StoreDatabase& database, const LogSink& sink, const TemplateSet& templates,
                       std::uint64_t top) {
  const Totals& totals = sink.totals();
  Overview overview{.totals = totals, .is_utc = sink.columns().is_utc()};
  overview.timeline = count_over_time(database, totals);
  if (database.store.durations.rows > 0) overview.durations = measure_durations(database, sink);
  if (totals.errors == 0) {
    overview.failed_requests = 0;
    return overview;
  }
  const std::string errors = database.table(database.store.errors);
  if (totals.errors_with_request > 0) {
    const std::string query = "SELECT count(*) FROM (SELECT DISTINCT request FROM " + errors;
    overview.failed_requests = database.query(query + " WHERE request <> 0)").next()[0];
  }
  overview.top_errors = rank_templates(database, templates, top);
  if (totals.errors_with_code == 0) return overview;
  overview.top_codes =
      rank_errors(database, errors, "code", top, [](const Event& error) { return error.code; });
  return overview;
}

}  // namespace cleave::incidents
