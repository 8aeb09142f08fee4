#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/sink.h"
#include "incidents/columns.h"
#include "incidents/delay_buffer.h"
#include "incidents/pool.h"
#include "incidents/rules.h"
#include "incidents/store.h"
#include "templates/template_set.h"

namespace cleave::incidents {

/// What is known as soon as the last record has been read.
struct Totals {
  std::uint64_t records = 0;
  std::uint64_t errors = 0;
  std::uint64_t errors_with_request = 0;
  std::uint64_t errors_with_code = 0;
  std::uint64_t judged_by_words = 0;
  std::uint64_t untimed = 0;
  std::vector<std::uint64_t> durations;  ///< How many values each `Duration::series` has.
  std::int64_t first_time = INT64_MAX;
  std::int64_t last_time = INT64_MIN;

  [[nodiscard]] bool has_times() const { return first_time <= last_time; }
  Totals& operator+=(const Totals& other);
};

/// Takes log rows, with the columns of `--provenance`, and fills a store. Each pass starts it anew.
class LogSink final : public Sink {
 public:
  /// Which records are stored besides the errors and what may be their evidence.
  enum class Context : std::uint8_t { kNone, kNearErrors, kAll };

  LogSink(Store& store, const Rules& rules, Context context, std::int64_t window,
          std::uint64_t delay_bytes)
      : store_(store),
        rules_(rules),
        context_(context),
        window_(window),
        delayed_(window, delay_bytes) {}

  [[nodiscard]] SinkNeeds needs() const override { return {.part_bytes = 1 << 20}; }
  void start(const std::shared_ptr<arrow::Schema>& schema) override;
  [[nodiscard]] std::unique_ptr<Part> new_part() override;
  void finish() override;

  /// After the first pass: if the store lacks events, prepares for a second pass and returns true.
  [[nodiscard]] bool prepare_second_pass();

  [[nodiscard]] const Columns& columns() const { return columns_; }
  [[nodiscard]] const Totals& totals() const { return totals_; }

  /// Learns the templates of the errors' messages. Call it once, after the last pass.
  [[nodiscard]] TemplateSet learn_templates() { return TemplateSet(learner_.value().learn()); }

 private:
  class LogPart;

  Store& store_;
  const Rules& rules_;
  const Context context_;
  const std::int64_t window_;
  Columns columns_;
  Totals totals_;
  Pool<StoreBatch> batches_;
  DelayBuffer delayed_;
  std::optional<ErrorFilter> known_errors_;  ///< All of them, in a second pass.
  std::optional<TemplateLearner> learner_;
};

}  // namespace cleave::incidents
