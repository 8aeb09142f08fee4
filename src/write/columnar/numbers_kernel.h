// The loops over numbers that gain from SIMD. Each takes int32 and int64, and `range_of` also float
// and double.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace cleave::columnar {

template <typename T>
struct Range {
  T least;
  T most;
  bool has_nan = false;  ///< If so, the other two mean nothing.
};

/// Requires a value.
template <typename T>
Range<T> range_of(std::span<const T> values);

/// Writes the `count` differences between `count + 1` consecutive values, each minus the smallest
/// difference, which it returns. Arithmetic wraps.
template <typename T>
T deltas_above_least(const T* values, std::size_t count, std::make_unsigned_t<T>* deltas);

}  // namespace cleave::columnar
