// The minimum and maximum of a column, which let query engines skip data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>

#include "write/columnar/numbers_kernel.h"
#include "write/columnar/values.h"

namespace cleave::columnar {

template <typename Values>
class Bounds;

template <typename T>
class Bounds<Numbers<T>> {
 public:
  void add(std::span<const T> values) {
    if (values.empty()) return;
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
      add(range_of<T>(values));
    } else {
      Range<T> range{values[0], values[0]};
      for (const T value : values)
        range = {std::min(range.least, value), std::max(range.most, value)};
      add(range);
    }
  }

  void add(const Bounds& other) {
    if (other.range_) add(*other.range_);
  }

  /// Nothing if there was no value, or a NaN: engines disagree on where that sorts, so any bounds
  /// would make one of them skip rows that it wants. A zero bound covers both zeros.
  [[nodiscard]] std::optional<Range<T>> range() const {
    if (!range_ || range_->has_nan) return std::nullopt;
    Range<T> range = *range_;
    if constexpr (std::is_floating_point_v<T>) {
      if (range.least == 0) range.least = -T{0};
      if (range.most == 0) range.most = T{0};
    }
    return range;
  }

 private:
  void add(Range<T> other) {
    if (!range_) range_ = other;
    range_ = {std::min(range_->least, other.least), std::max(range_->most, other.most),
              range_->has_nan || other.has_nan};
  }

  std::optional<Range<T>> range_;
};

/// A lower or upper bound of some strings. If it is not `exact`, it is none of them.
struct TextBound {
  std::string text;
  bool exact = true;
};

template <>
class Bounds<Texts> {
 public:
  /// Longer bounds are cut, since every reader loads all of them with the footer.
  static constexpr std::size_t kLongest = 256;

  void add(const Texts& values);
  void add(const Bounds& other);

  /// The length of the prefix that all values share, up to about `kLongest`.
  [[nodiscard]] std::size_t shared_prefix() const;

  /// Nothing if there was no value or no short bound exists. The bounds of UTF-8 are UTF-8.
  [[nodiscard]] std::optional<TextBound> lower(bool utf8) const;
  [[nodiscard]] std::optional<TextBound> upper(bool utf8) const;

  /// Bounds of UTF-8 that also hold in the order of UTF-16, in which Java compares. Nothing if
  /// there was no value or no such bound exists, as above a text that starts with an emoji.
  [[nodiscard]] std::optional<TextBound> lower_in_both_unicode_orders() const;
  [[nodiscard]] std::optional<TextBound> upper_in_both_unicode_orders() const;

 private:
  void add(std::string_view least, std::string_view most);

  std::optional<Range<std::string>> range_;  // Cut to `kLongest + 1` bytes, so that a cut shows.
};

}  // namespace cleave::columnar
