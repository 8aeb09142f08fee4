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
  laps.resize(std::max(laps.size(), other.laps.size()));
  for (std::size_t series = 0; series < other.laps.size(); ++series) {
    laps[series] += other.laps[series];
  }
  first_time = std::min(first_time, other.first_time);
  last_time = std::max(last_time, other.last_time);
  return *this;
}

class Intake::Haul final : public Part {
 public:
  explicit Haul(Intake& intake)
      : intake_(intake),
        parcel_(intake.parcels_.take()),
        keeps_context_(intake.context_ != Context::kNone &&
                       !intake.backlog_.has_dropped_too_much()) {
    parcel_->events.clear();
    parcel_->entries.clear();
    parcel_->failures.clear();
    parcel_->ticks.clear();
    parcel_->laps.clear();
  }

  void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    BatchEvents rows(intake_.columns_, *batch, intake_.store_.files);
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      rows.read(row);
      count(rows);
      keep(rows);
    }
    rows.add_laps(parcel_->laps);
  }

  void seal() override {
    intake_.census_->merge(messages_);
    totals_.laps.resize(2 * intake_.columns_.durations.size());
    for (const Lap& lap : parcel_->laps) ++totals_.laps[lap.series];
  }

  void commit() override {
    intake_.totals_ += totals_;
    parcel_->first_time = totals_.first_time;
    parcel_->last_time = totals_.last_time;
    const bool must_wait = intake_.context_ == Context::kNearErrors && !intake_.known_errors_;
    ready_ = must_wait ? intake_.backlog_.add(std::move(parcel_)) : std::vector{std::move(parcel_)};
    for (const Parcel::Loan& parcel : ready_) parcel->reserve_in(intake_.store_);
  }

  void store() override {
    for (const Parcel::Loan& parcel : std::exchange(ready_, {})) parcel->write_to(intake_.store_);
  }

 private:
  void count(const BatchEvents& rows) {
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
    std::vector<Tick>& ticks = parcel_->ticks;
    if (ticks.empty() || ticks.back().second != second) ticks.push_back({second, 0, 0});
    ++ticks.back().records;
    ticks.back().errors += rows.is_error ? 1 : 0;
  }

  void keep(BatchEvents& rows) {
    Event& event = rows.event;
    event.error_of = rows.is_error ? intake_.rules_.errors.find(event.message) : 0;
    event.precursor_of = intake_.rules_.precursors.find(event.message);
    const std::uint32_t flags = (rows.is_error ? Entry::kError : 0U) |
                                (event.error_of != 0 ? Entry::kMatchesRule : 0U) |
                                (event.precursor_of != 0 ? Entry::kPrecursor : 0U);
    if (flags == 0 && (!keeps_context_ || event.time == kNoTime)) return;
    Entry entry{event.time,
                parcel_->events.size(),
                key_if_any(event.trace_id),
                key_of(event.thread, rows.source_key),
                0,
                flags};
    const std::optional<Nearby>& known = intake_.known_errors_;
    if (flags == 0 && known && known->nearness_of(entry) == 0) return;
    event.source_key = flags != 0 ? rows.source_key : 0;
    event.append_to(parcel_->events);
    entry.size = static_cast<std::uint32_t>(parcel_->events.size() - entry.place);
    parcel_->entries.push_back(entry);
    if (!rows.is_error) return;
    messages_.add(event.message);
    parcel_->failures.push_back({entry, key_if_any(event.code), key_if_any(rows.request())});
    totals_.errors_with_code += event.code.empty() ? 0 : 1;
    totals_.errors_with_request += parcel_->failures.back().request != 0 ? 1 : 0;
  }

  Intake& intake_;
  Parcel::Loan parcel_;
  const bool keeps_context_;
  std::vector<Parcel::Loan> ready_;  ///< Usually of earlier parts.
  Census::Tally messages_;
  Totals totals_;
};

void Intake::start(const std::shared_ptr<arrow::Schema>& schema) {
  columns_ = Columns(*schema);
  totals_ = {};
  census_.emplace();
  store_.clear();
  backlog_.restart();
}

void Intake::finish() {
  for (const Parcel::Loan& parcel : backlog_.drain()) {
    parcel->reserve_in(store_);
    parcel->write_to(store_);
  }
}

bool Intake::asks_for_second_pass() {
  if (!backlog_.has_dropped_too_much()) return false;
  known_errors_.emplace(store_, window_);
  return true;
}

std::unique_ptr<Part> Intake::new_part() { return std::make_unique<Haul>(*this); }

}  // namespace cleave::incidents
