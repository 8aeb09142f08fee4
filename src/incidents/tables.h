#pragma once

#include <memory>

#include "core/sink.h"
#include "incidents/incident.h"

namespace cleave::incidents {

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

}  // namespace cleave::incidents
