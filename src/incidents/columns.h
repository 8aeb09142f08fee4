#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "incidents/field.h"
#include "incidents/store.h"

namespace cleave::incidents {

/// Which columns of a log hold what.
struct Columns {
  Columns() = default;
  explicit Columns(const arrow::Schema& schema);

  /// Whether times are instants, and not the readings of some wall clock.
  [[nodiscard]] bool is_utc() const;

  /// Of a `Lap`'s series: "ms", or empty if neither the column's name nor its text says.
  [[nodiscard]] std::string unit_of(std::int64_t series) const;

  std::vector<Leaf> time, level, logger, thread, trace_id, message, details;
  std::vector<Leaf> service, host, process, facility, request;
  std::vector<Leaf> code, status, client, method, path;
  std::vector<Leaf> durations, file, line;
};

/// Reads the rows of one batch as events.
class BatchEvents {
 public:
  BatchEvents(const Columns& columns, const arrow::RecordBatch& batch, LogFiles& files);

  /// Moves to `row`. The event lasts until the next call.
  void read(std::int64_t row);

  Event event;
  std::uint64_t source_key = 0;
  bool is_error = false;
  bool is_judged_by_words = false;  ///< It has neither a level nor a status.

  /// What tells its request from others, or empty.
  std::string_view request();

  /// Adds the durations of all rows.
  void add_laps(std::vector<Lap>& laps) const;

 private:
  std::int64_t time();
  std::string_view whole_message();
  void find_source();
  void judge();

  const Columns& columns_;
  const arrow::RecordBatch& batch_;
  LogFiles& files_;
  std::shared_ptr<arrow::TimestampArray> times_;
  arrow::TimeUnit::type time_unit_ = arrow::TimeUnit::MICRO;
  std::shared_ptr<arrow::Int64Array> lines_;
  Field time_, level_, logger_, thread_, trace_id_, message_, details_;
  Field service_, host_, process_, facility_, request_, code_, status_, client_, method_, path_,
      file_;
  const LogFile* log_file_ = nullptr;
  std::int64_t row_ = 0;
  std::string joined_;
};

}  // namespace cleave::incidents
