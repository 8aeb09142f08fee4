#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "incidents/log_sink.h"
#include "incidents/number_rows.h"

namespace cleave::incidents {

inline constexpr std::array kPercentiles{50, 90, 95, 99, 100};

struct Ranked {
  std::string text;
  std::uint64_t count = 0;
};

/// "p50", or "max".
std::string percentile_name(std::size_t at);

struct Durations {
  std::string column;
  std::string unit;  ///< Empty if unknown.
  std::uint64_t count = 0;
  std::array<double, kPercentiles.size()> percentiles{};  ///< Exact, by nearest rank.
};

/// Records and errors in equal buckets, from the first record to the last.
struct Timeline {
  struct Bucket {
    std::uint64_t records = 0;
    std::uint64_t errors = 0;
  };

  std::int64_t first_second = 0;
  std::int64_t bucket_seconds = 1;
  std::vector<Bucket> buckets;

  [[nodiscard]] std::size_t bucket_of(std::int64_t time) const {
    return (second_of(time) - first_second) / bucket_seconds;
  }
  [[nodiscard]] std::int64_t start_of(std::size_t bucket) const {
    return (first_second + static_cast<std::int64_t>(bucket) * bucket_seconds) * 1'000'000;
  }
};

/// The statistics of the logs as a whole.
struct Overview {
  Totals totals;
  std::uint64_t invalid = 0;
  std::uint64_t files = 0;
  bool is_utc = false;
  std::optional<std::uint64_t> failed_requests;  ///< Unknown if no error names its request.
  Timeline timeline;
  std::vector<Ranked> top_errors;
  std::vector<Ranked> top_codes;
  std::vector<Durations> durations;
};

/// Aggregates what `sink` stored. The two rankings have `top` rows at most.
Overview make_overview(StoreDatabase& database, const LogSink& sink, const TemplateSet& templates,
                       std::uint64_t top);

}  // namespace cleave::incidents
