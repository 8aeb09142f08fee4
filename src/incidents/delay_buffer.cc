#include "incidents/delay_buffer.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace cleave::incidents {
namespace {

constexpr std::uint64_t kLeastBacklogBytes = 4 << 20;  // Absorbs a little disorder.
constexpr std::uint64_t kErrorsUnforeseen = 1 << 16;

template <typename Row>
std::string_view bytes_of_rows(const std::vector<Row>& rows) {
  return {reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row)};
}

std::uint64_t weight_of(const Parcel& parcel) {
  return sizeof parcel + parcel.events.capacity() + parcel.entries.capacity() * sizeof(Entry) +
         bytes_of_rows(parcel.failures).size() + bytes_of_rows(parcel.ticks).size() +
         bytes_of_rows(parcel.laps).size();
}

}  // namespace

void Parcel::reserve_in(Store& store) {
  std::size_t bytes = 0;
  for (const Entry& entry : entries) bytes += entry.size;
  offset = store.reserve(bytes);
  store.reserve(store.entries, entries.size());
  store.reserve(store.failures, failures.size());
  store.reserve(store.ticks, ticks.size());
  store.reserve(store.laps, laps.size());
}

void Parcel::write_to(const Store& store) {
  std::size_t end = 0;
  auto failure = failures.begin();
  for (Entry& entry : entries) {
    if (entry.place != end) std::memmove(&events[end], &events[entry.place], entry.size);
    entry.place = offset + end;
    end += entry.size;
    if ((entry.flags & Entry::kError) != 0) (failure++)->entry.place = entry.place;
  }
  store.write(offset,
              std::array{std::string_view(events).substr(0, end), bytes_of_rows(entries),
                         bytes_of_rows(failures), bytes_of_rows(ticks), bytes_of_rows(laps)});
}

Backlog::Backlog(std::int64_t window, std::uint64_t most_bytes)
    : window_(window), most_bytes_(most_bytes), seen_(kErrorsUnforeseen, window) {}

std::vector<Parcel::Loan> Backlog::add(Parcel::Loan parcel) {
  for (const Failure& failure : parcel->failures) {
    const Entry& error = failure.entry;
    seen_.add(error);
    if (error.time + window_ >= first_sifted_ && error.time - window_ <= last_sifted_) {
      has_dropped_too_much_ = true;
    }
  }
  const std::int64_t now = parcel->first_time;
  bytes_ += weight_of(*parcel);
  parcels_.push_back(std::move(parcel));

  std::vector<Parcel::Loan> ready;
  while (bytes_ > std::min(kLeastBacklogBytes, most_bytes_ / 2)) {
    Parcel& oldest = *parcels_.front();
    if (oldest.last_time + window_ < now) {
      seen_.sift(oldest.entries);
      first_sifted_ = std::min(first_sifted_, oldest.first_time);
      last_sifted_ = std::max(last_sifted_, oldest.last_time);
    } else if (bytes_ <= most_bytes_) {
      break;
    }
    ready.push_back(take_oldest());
  }
  return ready;
}

std::vector<Parcel::Loan> Backlog::drain() {
  std::vector<Parcel::Loan> rest;
  while (!parcels_.empty()) seen_.sift(rest.emplace_back(take_oldest())->entries);
  return rest;
}

void Backlog::restart() {
  parcels_.clear();
  bytes_ = 0;
  first_sifted_ = INT64_MAX;
  last_sifted_ = INT64_MIN;
  has_dropped_too_much_ = false;
}

Parcel::Loan Backlog::take_oldest() {
  Parcel::Loan oldest = std::move(parcels_.front());
  parcels_.pop_front();
  bytes_ -= weight_of(*oldest);
  return oldest;
}

}  // namespace cleave::incidents
