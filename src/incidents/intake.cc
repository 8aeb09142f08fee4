#include "incidents/intake.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <array>

namespace cleave::incidents {
namespace {

template <typename Row>
std::string_view bytes_of_rows(const std::vector<Row>& rows) {
  return {reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row)};
}

std::uint64_t key_if_any(std::string_view text) { return text.empty() ? 0 : key_of(text); }

}  // namespace

Totals& Totals::operator+=(const Totals& other) {
  records += other.records;
  errors += other.errors;
  errors_with_request += other.errors_with_request;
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
  explicit Haul(Intake& intake) : intake_(intake), room_(intake.rooms_.take()) {
    room_->events.clear();
    room_->entries.clear();
  }

  void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    BatchEvents rows(intake_.columns_, *batch, intake_.store_.files);
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      rows.read(row);
      count(rows);
      keep(rows);
    }
    rows.add_laps(laps_);
  }

  void seal() override {
    intake_.census_->merge(messages_);
    totals_.laps.resize(2 * intake_.columns_.durations.size());
    for (const Lap& lap : laps_) ++totals_.laps[lap.series];
  }

  void commit() override {
    Store& store = intake_.store_;
    offset_ = store.reserve(room_->events.size());
    store.reserve(store.entries, room_->entries.size());
    store.reserve(store.failures, failures_.size());
    store.reserve(store.ticks, ticks_.size());
    store.reserve(store.laps, laps_.size());
    intake_.totals_ += totals_;
  }

  void store() override {
    for (Entry& entry : room_->entries) entry.place += offset_;
    for (Failure& failure : failures_) failure.entry.place += offset_;
    intake_.store_.write(
        offset_, std::array{std::string_view(room_->events), bytes_of_rows(room_->entries),
                            bytes_of_rows(failures_), bytes_of_rows(ticks_), bytes_of_rows(laps_)});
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
    if (ticks_.empty() || ticks_.back().second != second) ticks_.push_back({second, 0, 0});
    ++ticks_.back().records;
    ticks_.back().errors += rows.is_error ? 1 : 0;
  }

  void keep(BatchEvents& rows) {
    Event& event = rows.event;
    event.error_of = rows.is_error ? intake_.rules_.errors.find(event.message) : 0;
    event.precursor_of = intake_.rules_.precursors.find(event.message);
    const std::uint32_t flags = (rows.is_error ? Entry::kError : 0U) |
                                (event.error_of != 0 ? Entry::kMatchesRule : 0U) |
                                (event.precursor_of != 0 ? Entry::kPrecursor : 0U);
    if (flags == 0 && (!intake_.keeps_context_ || event.time == kNoTime)) return;
    event.source_key = flags != 0 ? rows.source_key : 0;
    const std::size_t place = room_->events.size();
    event.append_to(room_->events);
    room_->entries.push_back({event.time, place, key_if_any(event.trace_id),
                              key_of(event.thread, rows.source_key),
                              static_cast<std::uint32_t>(room_->events.size() - place), flags});
    if (!rows.is_error) return;
    messages_.add(event.message);
    failures_.push_back(
        {room_->entries.back(), key_if_any(event.code), key_if_any(rows.request())});
    totals_.errors_with_request += failures_.back().request != 0 ? 1 : 0;
  }

  Intake& intake_;
  Pool<Room>::Loan room_;
  std::vector<Failure> failures_;
  std::vector<Tick> ticks_;
  std::vector<Lap> laps_;
  Census::Tally messages_;
  Totals totals_;
  std::uint64_t offset_ = 0;
};

void Intake::start(const std::shared_ptr<arrow::Schema>& schema) {
  columns_ = Columns(*schema);
  totals_ = {};
  census_.emplace();
  store_.clear();
}

std::unique_ptr<Part> Intake::new_part() { return std::make_unique<Haul>(*this); }

}  // namespace cleave::incidents
