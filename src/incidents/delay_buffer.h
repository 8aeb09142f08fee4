#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "incidents/error_filter.h"
#include "incidents/pool.h"
#include "incidents/store.h"

namespace cleave::incidents {

/// What a run of records leaves, on its way to the store. Places count from its own `events`.
struct Parcel {
  using Loan = Pool<Parcel>::Loan;

  std::string events;
  std::vector<Entry> entries;
  std::vector<Failure> failures;  ///< One for each entry that is an error.
  std::vector<Tick> ticks;
  std::vector<Lap> laps;
  std::int64_t first_time = 0;  ///< After `last_time` if no record has a time.
  std::int64_t last_time = 0;
  std::uint64_t offset = 0;

  /// Takes room for the events that still have an entry. One parcel at a time, in input order.
  void reserve_in(Store& store);
  void write_to(const Store& store);
};

/// Holds parcels back until the log has moved a window past them, and then drops the records that
/// are near no error. Those are the most, and cost more to store than to read.
///
/// A log far out of order, or a second one of the same hours, may then bring an error whose events
/// are gone. That is noticed, and the logs are read again with their errors known.
class Backlog {
 public:
  Backlog(std::int64_t window, std::uint64_t most_bytes);

  /// Takes the next parcel, and returns those that are now ready for the store.
  std::vector<Parcel::Loan> add(Parcel::Loan parcel);

  /// Returns the rest, after the last parcel.
  std::vector<Parcel::Loan> drain();

  /// Any thread may ask.
  [[nodiscard]] bool has_dropped_too_much() const { return has_dropped_too_much_; }

  /// Before each pass.
  void restart();

 private:
  Parcel::Loan take_oldest();

  const std::int64_t window_;
  const std::uint64_t most_bytes_;
  Nearby seen_;
  std::deque<Parcel::Loan> parcels_;
  std::uint64_t bytes_ = 0;
  std::int64_t first_sifted_ = INT64_MAX;
  std::int64_t last_sifted_ = INT64_MIN;
  std::atomic<bool> has_dropped_too_much_ = false;
};

}  // namespace cleave::incidents
