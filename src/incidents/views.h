// The findings as JSON, as tables, as text and as HTML.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/sink.h"
#include "incidents/cause_summary.h"
#include "incidents/pool.h"

namespace cleave::incidents {

/// Streams one JSON object: the overview, the incidents as they come, and the count of each cause.
class JsonWriter final : public Consumer {
 public:
  using Write = std::function<void(std::string_view)>;

  JsonWriter(Write write, const Overview& overview);

  std::function<void()> take(std::span<const Incident> batch) override;
  void finish(const CauseSummary& summary);

 private:
  Write write_;
  bool is_utc_;
  Pool<std::string> texts_;
};

/// Starts `sink` and feeds it a row for each incident, or for each event of each incident. The
/// column `incident` joins the two tables.
class TableWriter final : public Consumer {
 public:
  enum Grain : std::uint8_t { kIncidents, kEvents };

  TableWriter(Sink& sink, Grain grain, bool is_utc);

  std::function<void()> take(std::span<const Incident> batch) override;

 private:
  [[nodiscard]] std::shared_ptr<arrow::RecordBatch> rows_of(std::span<const Incident> batch) const;

  Sink& sink_;
  Grain grain_;
  bool is_utc_;
};

/// Both show `top` rows of each ranking, and escape control bytes and markup in the logs' text.
std::string terminal_view(const Overview& overview, const CauseSummary& summary, std::size_t top);
std::string html_view(const Overview& overview, const CauseSummary& summary, std::size_t top);

/// "2024-03-15 14:20:00 to 14:29:58 UTC", or empty.
std::string period_text(const Overview& overview);

/// "1,250 ms"
std::string duration_text(const Durations& durations, std::size_t percentile);

/// Notes on what the counts guess at or leave out.
std::vector<std::string> caveats(const Overview& overview);

}  // namespace cleave::incidents
