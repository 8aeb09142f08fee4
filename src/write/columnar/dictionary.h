#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "write/columnar/values.h"

namespace cleave::columnar {

/// The usual ratio of compressed to plain size, for values in a dictionary or outside one.
inline constexpr double kUsualCompressedShare = 0.6;

/// What decides whether a dictionary saves space. Sizes are estimates of compressed bytes.
struct DictionaryCosts {
  double per_entry = 0;
  double per_value_without = 0;
  double expected_values = 0;  ///< In the whole row group.
};

/// Estimates a column's number of distinct values from its first rows. It errs on the low side.
class DistinctEstimate {
 public:
  /// There were `distinct` among the first `values`.
  void observe(std::size_t values, std::size_t distinct) {
    growth_.push_back({static_cast<double>(values), static_cast<double>(distinct)});
  }

  /// The estimate for a column of `values` values. Requires a call of `observe`.
  [[nodiscard]] double distinct_in(double values) const;

 private:
  struct Growth {
    double values;
    double distinct;
  };

  [[nodiscard]] double if_equally_likely(double values) const;
  [[nodiscard]] double if_long_tailed(double values) const;

  std::vector<Growth> growth_;
};

/// A string's length and first 16 bytes, which settle most comparisons, and the offset of its text.
struct TextKey {
  std::uint64_t low;
  std::uint64_t high;
  std::uint32_t length;
  std::uint32_t offset;
};

/// Dictionary-encodes a column for as long as that promises a smaller file. Entries are in order of
/// appearance. Numbers are compared by their bits, so -0.0 and each NaN are kept as given.
template <typename Values>
class Dictionary {
 public:
  /// Appends the index of each value and returns true. Or it gives up for good: it returns false,
  /// and `indices` and `entries` are as they were before the call.
  bool encode(const Values& values, const DictionaryCosts& costs, Buffer<std::uint32_t>& indices);

  [[nodiscard]] const Values& entries() const { return entries_; }

 private:
  void make_room(std::size_t more);
  void look_up(const Values& values, std::size_t first, std::size_t count, std::uint32_t* indices);
  bool look_up_in_range(const Values& values, std::size_t first, std::size_t count,
                        std::uint32_t* indices);
  template <typename Key, typename Equals, typename Add>
  void resolve(std::size_t count, std::uint32_t* indices, const Key* keys, Equals equals, Add add);
  [[nodiscard]] bool saves_space(const DictionaryCosts& costs, double run_share) const;

  Values entries_;
  Buffer<TextKey> keys_;
  Buffer<std::uint32_t> slots_;     // An entry's index plus one, or zero.
  Buffer<std::uint16_t> by_value_;  // The indices of the integers from `range_start_` on.
  std::uint64_t range_start_ = 0;
  int range_moves_ = 0;
  DistinctEstimate estimate_;
  std::size_t values_ = 0;
  std::size_t collisions_ = 0;
  std::size_t text_offset_ = 0;  // Of the next text to look up.
};

}  // namespace cleave::columnar
