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
  enum Meaning : std::uint8_t {
    // clang-format off
    kTime, kLevel, kLogger, kThread, kTrace, kMessage, kDetails, kService, kHost, kProcess,
    kFacility, kRequest, kCode, kStatus, kClient, kMethod, kPath, kFile, kMeanings
    // clang-format on
  };

  Columns() = default;
  explicit Columns(const arrow::Schema& schema);

  /// Whether times are UTC instants, and not local times without a zone.
  [[nodiscard]] bool is_utc() const;

  /// The unit of a `Duration::series`, such as "ms". Empty if neither name nor text gives one.
  [[nodiscard]] std::string unit_of(std::int64_t series) const;

  std::array<std::vector<Leaf>, kMeanings> with;  ///< For each meaning, the best column first.
  std::vector<Leaf> durations, line;
};

/// Reads the rows of one batch as events.
class EventRows {
 public:
  EventRows(const Columns& columns, const arrow::RecordBatch& batch, LogFiles& files);

  /// Moves to `row`. The event lasts until the next call.
  void read(std::int64_t row);

  Event event;
  std::uint64_t source_key = 0;
  bool is_error = false;
  bool is_judged_by_words = false;  ///< It has neither a level nor a status.

  /// The id of the record's trace or request, or empty.
  std::string_view request();

  /// Adds the durations of all rows.
  void add_durations(std::vector<Duration>& durations) const;

 private:
  using enum Columns::Meaning;

  std::string_view text(Columns::Meaning meaning) { return fields_[meaning][row_]; }
  std::int64_t time();
  std::string_view whole_message();
  void find_source();
  void classify();

  const Columns& columns_;
  const arrow::RecordBatch& batch_;
  LogFiles& files_;
  std::shared_ptr<arrow::TimestampArray> times_;
  arrow::TimeUnit::type time_unit_ = arrow::TimeUnit::MICRO;
  std::shared_ptr<arrow::Int64Array> lines_;
  std::array<Field, Columns::kMeanings> fields_;
  const LogFile* log_file_ = nullptr;
  std::int64_t row_ = 0;
  std::string joined_;
};

}  // namespace cleave::incidents
