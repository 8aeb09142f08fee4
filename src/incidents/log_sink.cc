#include "incidents/log_sink.h"

#include <arrow/record_batch.h>

#include <algorithm>

namespace cleave::incidents {
namespace {

std::uint64_t key_if_any(std::string_view text) { return text.empty() ? 0 : key_of(text); }

}  // namespace

Totals& Totals::operator+=(const Totals& other) {
  records += other.records;
  errors += other.errors;
  errors_with_request += other.errors_with_request;
  errors_with_code += other.errors_with_code;
  judged_by_words += other.judged_by_words;
  untimed += other.untimed;
  durations.resize(std::max(durations.size(), other.durations.size()));
  for (std::size_t series = 0; series < other.durations.size(); ++series) {
    durations[series] += other.durations[series];
  }
  first_time = std::min(first_time, other.first_time);
  last_time = std::max(last_time, other.last_time);
  return *this;
}

class LogSink::LogPart final : public Part {
 public:
  explicit LogPart(LogSink& sink)
      : sink_(sink),
        batch_(sink.batches_.take()),
        keeps_context_(sink.context_ != Context::kNone && !sink.delayed_.dropped_too_much()) {
    batch_->events.clear();
    batch_->entries.clear();
    batch_->errors.clear();
    batch_->seconds.clear();
    batch_->durations.clear();
  }

  void append(const std::shared_ptr<arrow::RecordBatch>& records) override {
    EventRows rows(sink_.columns_, *records, sink_.store_.files);
    for (std::int64_t row = 0; row < records->num_rows(); ++row) {
      rows.read(row);
      count(rows);
      keep(rows);
    }
    rows.add_durations(batch_->durations);
  }

  void seal() override {
    sink_.learner_->merge(messages_);
    totals_.durations.resize(2 * sink_.columns_.durations.size());
    for (const Duration& duration : batch_->durations) ++totals_.durations[duration.series];
  }

  void commit() override {
    sink_.totals_ += totals_;
    batch_->first_time = totals_.first_time;
    batch_->last_time = totals_.last_time;
    const bool must_wait = sink_.context_ == Context::kNearErrors && !sink_.known_errors_;
    ready_ = must_wait ? sink_.delayed_.add(std::move(batch_)) : std::vector{std::move(batch_)};
    for (const StoreBatch::Handle& batch : ready_) batch->reserve_in(sink_.store_);
  }

  void store() override {
    for (const StoreBatch::Handle& batch : std::exchange(ready_, {})) batch->write_to(sink_.store_);
  }

 private:
  void count(const EventRows& rows) {
    const std::int64_t time = rows.event.time;
    ++totals_.records;
    totals_.errors += rows.is_error ? 1 : 0;
    totals_.judged_by_words += rows.is_judged_by_words ? 1 : 0;
    if (time == kNoTime) {
      ++totals_.untimed;
      return;
    }
    totals_.first_time = std::min(totals_.first_time, time);
    totals_.last_time = std::max(totals_.last_time, time);
    const std::int64_t second = second_of(time);
    std::vector<SecondCount>& seconds = batch_->seconds;
    if (seconds.empty() || seconds.back().second != second) seconds.push_back({second, 0, 0});
    ++seconds.back().records;
    seconds.back().errors += rows.is_error ? 1 : 0;
  }

  void keep(EventRows& rows) {
    Event& event = rows.event;
    event.error_of = rows.is_error ? sink_.rules_.errors.find(event.message) : 0;
    event.precursor_of = sink_.rules_.precursors.find(event.message);
    const std::uint32_t flags = (rows.is_error ? Entry::kError : 0U) |
                                (event.error_of != 0 ? Entry::kMatchesRule : 0U) |
                                (event.precursor_of != 0 ? Entry::kPrecursor : 0U);
    if (flags == 0 && (!keeps_context_ || event.time == kNoTime)) return;
    const std::uint64_t thread = key_of(event.thread, rows.source_key);
    Entry entry{event.time, batch_->events.size(), key_if_any(event.trace_id), thread, 0, flags};
    const std::optional<ErrorFilter>& known = sink_.known_errors_;
    if (flags == 0 && known && known->nearness_of(entry) == 0) return;
    event.source_key = flags != 0 ? rows.source_key : 0;
    event.append_to(batch_->events);
    entry.size = static_cast<std::uint32_t>(batch_->events.size() - entry.offset);
    batch_->entries.push_back(entry);
    if (!rows.is_error) return;
    messages_.add(event.message);
    batch_->errors.push_back({entry, key_if_any(event.code), key_if_any(rows.request())});
    totals_.errors_with_code += event.code.empty() ? 0 : 1;
    totals_.errors_with_request += batch_->errors.back().request != 0 ? 1 : 0;
  }

  LogSink& sink_;
  StoreBatch::Handle batch_;
  const bool keeps_context_;
  std::vector<StoreBatch::Handle> ready_;  ///< Usually those of earlier parts.
  TemplateLearner::Sample messages_;
  Totals totals_;
};

void LogSink::start(const std::shared_ptr<arrow::Schema>& schema) {
  columns_ = Columns(*schema);
  totals_ = {};
  learner_.emplace();
  store_.clear();
  delayed_.restart();
}

void LogSink::finish() {
  for (const StoreBatch::Handle& batch : delayed_.drain()) {
    batch->reserve_in(store_);
    batch->write_to(store_);
  }
}

bool LogSink::prepare_second_pass() {
  if (!delayed_.dropped_too_much()) return false;
  known_errors_.emplace(store_, window_);
  return true;
}

std::unique_ptr<Part> LogSink::new_part() { return std::make_unique<LogPart>(*this); }

}  // namespace cleave::incidents
