#include "incidents/error_filter.h"

#include <algorithm>
#include <bit>

namespace cleave::incidents {
namespace {

constexpr std::uint64_t kFewestFilterWords = 1 << 10;
constexpr std::uint64_t kMostFilterWords = 4 << 20;

}  // namespace

Nearby::Nearby(std::uint64_t errors, std::int64_t window)
    : window_(window),
      stretch_bits_(std::bit_width(static_cast<std::uint64_t>(window))),
      words_(std::bit_ceil(std::clamp(errors, kFewestFilterWords, kMostFilterWords))) {}

Nearby::Nearby(const Store& store, std::int64_t window) : Nearby(store.failures.rows, window) {
  for (std::size_t block = 0; block < store.failures.blocks.size(); ++block) {
    for (const Failure& failure : store.read(store.failures, block)) add(failure.entry);
  }
}

// A stretch is longer than the window, so an error's surroundings touch three at most.
void Nearby::add(const Entry& error) {
  has_thread_keys_ = has_thread_keys_ || error.trace == 0;
  for (const std::int64_t step : {-window_, std::int64_t{0}, window_}) {
    const Spot spot = spot_of(error.key(), stretch_of(error.time + step));
    words_[spot.word] |= spot.bits;
  }
}

std::uint64_t Nearby::stretch_of(std::int64_t time) const {
  return static_cast<std::uint64_t>(time >> stretch_bits_);
}

Nearby::Spot Nearby::spot_of(std::uint64_t key, std::uint64_t stretch) const {
  const std::uint64_t hash = key + stretch * 0x9e3779b97f4a7c15;
  const auto bit = [&](int shift) { return std::uint64_t{1} << (hash >> shift & 63); };
  return {hash >> 8 & (words_.size() - 1), bit(58) | bit(52) | bit(46)};
}

bool Nearby::holds(std::uint64_t key, std::uint64_t stretch) const {
  const Spot spot = spot_of(key, stretch);
  return (words_[spot.word] & spot.bits) == spot.bits;
}

std::uint32_t Nearby::nearness_of(const Entry& entry) const {
  const std::uint64_t stretch = stretch_of(entry.time);
  std::uint32_t flags = 0;
  if (entry.trace != 0) flags |= Entry::kNearByTrace * std::uint32_t{holds(entry.trace, stretch)};
  if (has_thread_keys_) flags |= Entry::kNearByThread * std::uint32_t{holds(entry.thread, stretch)};
  return flags;
}

void Nearby::sift(std::vector<Entry>& entries) const {
  std::size_t kept = 0;
  for (Entry entry : entries) {  // With no branch on the result, the look-ups overlap.
    entry.flags |= nearness_of(entry);
    entries[kept] = entry;
    kept += entry.flags != 0 ? 1 : 0;
  }
  entries.resize(kept);
}

}  // namespace cleave::incidents
