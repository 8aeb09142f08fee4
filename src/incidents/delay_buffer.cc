#include "incidents/delay_buffer.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace cleave::incidents {
namespace {

constexpr std::uint64_t kLeastDelayBytes = 4 << 20;  // Lets records be slightly out of order.
constexpr std::uint64_t kExpectedErrors = 1 << 16;

template <typename Row>
std::string_view bytes_of_rows(const std::vector<Row>& rows) {
  return {reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row)};
}

std::uint64_t memory_of(const StoreBatch& batch) {
  return sizeof batch + batch.events.capacity() + batch.entries.capacity() * sizeof(Entry) +
         bytes_of_rows(batch.errors).size() + bytes_of_rows(batch.seconds).size() +
         bytes_of_rows(batch.durations).size();
}

}  // namespace

void StoreBatch::reserve_in(Store& store) {
  std::size_t bytes = 0;
  for (const Entry& entry : entries) bytes += entry.size;
  offset = store.reserve(bytes);
  store.reserve(store.entries, entries.size());
  store.reserve(store.errors, errors.size());
  store.reserve(store.seconds, seconds.size());
  store.reserve(store.durations, durations.size());
}

void StoreBatch::write_to(const Store& store) {
  std::size_t end = 0;
  auto row = errors.begin();
  for (Entry& entry : entries) {
    if (entry.offset != end) std::memmove(&events[end], &events[entry.offset], entry.size);
    entry.offset = offset + end;
    end += entry.size;
    if ((entry.flags & Entry::kError) != 0) (row++)->entry.offset = entry.offset;
  }
  store.write(offset,
              std::array{std::string_view(events).substr(0, end), bytes_of_rows(entries),
                         bytes_of_rows(errors), bytes_of_rows(seconds), bytes_of_rows(durations)});
}

DelayBuffer::DelayBuffer(std::int64_t window, std::uint64_t most_bytes)
    : window_(window), most_bytes_(most_bytes), seen_(kExpectedErrors, window) {}

std::vector<StoreBatch::Handle> DelayBuffer::add(StoreBatch::Handle batch) {
  for (const ErrorEntry& row : batch->errors) {
    const Entry& error = row.entry;
    seen_.add(error);
    if (error.time + window_ >= first_filtered_ && error.time - window_ <= last_filtered_) {
      dropped_too_much_ = true;
    }
  }
  const std::int64_t now = batch->first_time;
  bytes_ += memory_of(*batch);
  batches_.push_back(std::move(batch));

  std::vector<StoreBatch::Handle> ready;
  while (bytes_ > std::min(kLeastDelayBytes, most_bytes_ / 2)) {
    StoreBatch& oldest = *batches_.front();
    if (oldest.last_time + window_ < now) {
      seen_.drop_distant(oldest.entries);
      first_filtered_ = std::min(first_filtered_, oldest.first_time);
      last_filtered_ = std::max(last_filtered_, oldest.last_time);
    } else if (bytes_ <= most_bytes_) {
      break;
    }
    ready.push_back(take_oldest());
  }
  return ready;
}

std::vector<StoreBatch::Handle> DelayBuffer::drain() {
  std::vector<StoreBatch::Handle> rest;
  while (!batches_.empty()) seen_.drop_distant(rest.emplace_back(take_oldest())->entries);
  return rest;
}

void DelayBuffer::restart() {
  batches_.clear();
  bytes_ = 0;
  first_filtered_ = INT64_MAX;
  last_filtered_ = INT64_MIN;
  dropped_too_much_ = false;
}

StoreBatch::Handle DelayBuffer::take_oldest() {
  StoreBatch::Handle oldest = std::move(batches_.front());
  batches_.pop_front();
  bytes_ -= memory_of(*oldest);
  return oldest;
}

}  // namespace cleave::incidents
