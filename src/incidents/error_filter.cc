#include "incidents/error_filter.h"

#include <algorithm>
#include <bit>

namespace cleave::incidents {
namespace {

constexpr std::uint64_t kFewestFilterWords = 1 << 10;
constexpr std::uint64_t kMostFilterWords = 4 << 20;

}  // namespace

ErrorFilter::ErrorFilter(std::uint64_t errors, std::int64_t window)
    : window_(window),
      interval_bits_(std::bit_width(static_cast<std::uint64_t>(window))),
      words_(std::bit_ceil(std::clamp(errors, kFewestFilterWords, kMostFilterWords))) {}

ErrorFilter::ErrorFilter(const Store& store, std::int64_t window)
    : ErrorFilter(store.errors.rows, window) {
  for (std::size_t block = 0; block < store.errors.blocks.size(); ++block) {
    for (const ErrorEntry& row : store.read(store.errors, block)) add(row.entry);
  }
}

// An interval is longer than the window, so the window around an error touches at most three.
void ErrorFilter::add(const Entry& error) {
  has_thread_keys_ = has_thread_keys_ || error.trace == 0;
  for (const std::int64_t step : {-window_, std::int64_t{0}, window_}) {
    const Probe probe = probe_for(error.key(), error.time + step);
    words_[probe.word] |= probe.bits;
  }
}

ErrorFilter::Probe ErrorFilter::probe_for(std::uint64_t key, std::int64_t time) const {
  const auto interval = static_cast<std::uint64_t>(time >> interval_bits_);
  const std::uint64_t hash = key + interval * 0x9e3779b97f4a7c15;
  const auto bit = [&](int shift) { return std::uint64_t{1} << (hash >> shift & 63); };
  return {hash >> 8 & (words_.size() - 1), bit(58) | bit(52) | bit(46)};
}

bool ErrorFilter::holds(std::uint64_t key, std::int64_t time) const {
  const Probe probe = probe_for(key, time);
  return (words_[probe.word] & probe.bits) == probe.bits;
}

std::uint32_t ErrorFilter::nearness_of(const Entry& entry) const {
  std::uint32_t flags = 0;
  if (entry.trace != 0)
    flags |= Entry::kNearByTrace * std::uint32_t{holds(entry.trace, entry.time)};
  if (has_thread_keys_)
    flags |= Entry::kNearByThread * std::uint32_t{holds(entry.thread, entry.time)};
  return flags;
}

void ErrorFilter::drop_distant(std::vector<Entry>& entries) const {
  std::size_t kept = 0;
  for (Entry entry : entries) {  // Without a branch on the result, cache misses overlap.
    entry.flags |= nearness_of(entry);
    entries[kept] = entry;
    kept += entry.flags != 0 ? 1 : 0;
  }
  entries.resize(kept);
}

}  // namespace cleave::incidents
