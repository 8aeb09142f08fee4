#pragma once

#include <cstdint>
#include <vector>

#include "incidents/store.h"

namespace cleave::incidents {

/// Tells which records may be near an error, so that only those are sorted. It is a Bloom filter
/// of keys and stretches of time: its memory is bounded, and it errs only by keeping too much.
class Nearby {
 public:
  Nearby(const Store& store, std::int64_t window);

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

  int stretch_bits_;
  std::vector<std::uint64_t> words_;
};

}  // namespace cleave::incidents
