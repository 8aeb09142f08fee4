#pragma once

#include <cstdint>
#include <vector>

#include "incidents/store.h"

namespace cleave::incidents {

/// Tells which records may be near an error, so that only those are sorted. It is a Bloom filter
/// of keys and stretches of time: its memory is bounded, and it errs only by keeping too much.
class Nearby {
 public:
  /// Knows no error yet, and has room for about `errors`.
  Nearby(std::uint64_t errors, std::int64_t window);

  /// Knows the errors in `store`.
  Nearby(const Store& store, std::int64_t window);

  void add(const Entry& error);

  /// Its flags of nearness, of which it has none if it is near no error.
  [[nodiscard]] std::uint32_t nearness_of(const Entry& entry) const;

  /// Flags the entries that may be near an error, and drops those left with no flag.
  void sift(std::vector<Entry>& entries) const;

 private:
  struct Spot {
    std::size_t word;
    std::uint64_t bits;
  };

  [[nodiscard]] std::uint64_t stretch_of(std::int64_t time) const;
  [[nodiscard]] Spot spot_of(std::uint64_t key, std::uint64_t stretch) const;
  [[nodiscard]] bool holds(std::uint64_t key, std::uint64_t stretch) const;

  std::int64_t window_;
  int stretch_bits_;
  bool has_thread_keys_ = false;
  std::vector<std::uint64_t> words_;
};

}  // namespace cleave::incidents
