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

/// What one part of the input adds to the store. Until `write_to`, offsets are within `events`.
struct StoreBatch {
  using Handle = Pool<StoreBatch>::Handle;

  std::string events;
  std::vector<Entry> entries;
  std::vector<ErrorEntry> errors;  ///< One for each entry that is an error.
  std::vector<SecondCount> seconds;
  std::vector<Duration> durations;
  std::int64_t first_time = 0;  ///< After `last_time` if no record has a time.
  std::int64_t last_time = 0;
  std::uint64_t offset = 0;

  /// Reserves room for the events that still have an entry. Call it in input order.
  void reserve_in(Store& store);
  void write_to(const Store& store);
};

/// Holds batches back until the log has moved a window past them, and then drops the records that
/// are near no error. That is most records, and storing them costs more than reading them.
///
/// A log that is far out of order, or a second log of the same hours, may later bring an error
/// whose events were dropped. The logs are then read again, with all errors known.
class DelayBuffer {
 public:
  DelayBuffer(std::int64_t window, std::uint64_t most_bytes);

  /// Takes the next batch, and returns those that are now ready for the store.
  std::vector<StoreBatch::Handle> add(StoreBatch::Handle batch);

  /// Returns the rest, after the last batch.
  std::vector<StoreBatch::Handle> drain();

  /// Any thread may call this.
  [[nodiscard]] bool dropped_too_much() const { return dropped_too_much_; }

  /// Before each pass.
  void restart();

 private:
  StoreBatch::Handle take_oldest();

  const std::int64_t window_;
  const std::uint64_t most_bytes_;
  ErrorFilter seen_;
  std::deque<StoreBatch::Handle> batches_;
  std::uint64_t bytes_ = 0;
  std::int64_t first_filtered_ = INT64_MAX;
  std::int64_t last_filtered_ = INT64_MIN;
  std::atomic<bool> dropped_too_much_ = false;
};

}  // namespace cleave::incidents
