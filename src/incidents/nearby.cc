#include "incidents/nearby.h"

#include <algorithm>
#include <bit>

namespace cleave::incidents {
namespace {

constexpr std::uint64_t kFewestFilterWords = 1 << 10;
constexpr std::uint64_t kMostFilterWords = 4 << 20;

}  // namespace

// A stretch is longer than the window, so an error's surroundings touch three at most.
Nearby::Nearby(const Store& store, std::int64_t window)
    : stretch_bits_(std::bit_width(static_cast<std::uint64_t>(window))),
      words_(std::bit_ceil(std::clamp(store.failures.rows, kFewestFilterWords, kMostFilterWords))) {
  for (std::size_t block = 0; block < store.failures.blocks.size(); ++block) {
    for (const Failure& failure : store.read(store.failures, block)) {
      for (const std::int64_t step : {-window, std::int64_t{0}, window}) {
        const Spot spot = spot_of(failure.entry.key(), stretch_of(failure.entry.time + step));
        words_[spot.word] |= spot.bits;
      }
    }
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

void Nearby::sift(std::vector<Entry>& entries) const {
  for (Entry& entry : entries) {
    const std::uint64_t stretch = stretch_of(entry.time);
    if (entry.trace != 0 && holds(entry.trace, stretch)) entry.flags |= Entry::kNearByTrace;
    if (holds(entry.thread, stretch)) entry.flags |= Entry::kNearByThread;
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.flags == 0; });
}

}  // namespace cleave::incidents
