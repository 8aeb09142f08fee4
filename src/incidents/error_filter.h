#pragma once

#include <cstdint>
#include <vector>

#include "incidents/store.h"

namespace cleave::incidents {

/// Tells which records may be near an error, so that only those are sorted. It is a Bloom filter of
/// keys and time intervals, so its memory is bounded, and it can only keep too much.
class ErrorFilter {
 public:
  /// Knows no error yet, and has room for about `errors`.
  ErrorFilter(std::uint64_t errors, std::int64_t window);

  /// Knows the errors in `store`.
  ErrorFilter(const Store& store, std::int64_t window);

  void add(const Entry& error);

  /// `kNearByTrace`, `kNearByThread`, both, or 0 if the entry is near no error.
  [[nodiscard]] std::uint32_t nearness_of(const Entry& entry) const;

  /// Flags the entries that may be near an error, and drops those left with no flag.
  void drop_distant(std::vector<Entry>& entries) const;

 private:
  struct Probe {
    std::size_t word;
    std::uint64_t bits;
  };

  [[nodiscard]] Probe probe_for(std::uint64_t key, std::int64_t time) const;
  [[nodiscard]] bool holds(std::uint64_t key, std::int64_t time) const;

  std::int64_t window_;
  int interval_bits_;
  bool has_thread_keys_ = false;
  std::vector<std::uint64_t> words_;
};

}  // namespace cleave::incidents
