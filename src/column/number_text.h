#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "types/types.h"

namespace cleave {

using Int128 = __int128;

/// A number as people write it, taken apart: `-1.234,50`, `1'000`, `6.02e23`.
class NumberText {
 public:
  /// Reads all of `text`, with `mark` as the decimal mark. Digits may be grouped by `thousands`,
  /// or by any usual character if that has no value. A `mark` of 0 allows no point and no comma.
  bool parse(std::string_view text, char mark, const std::optional<std::string>& thousands);

  /// Each conversion gives no value where it would overflow, or drop digits of an exact type.
  [[nodiscard]] std::optional<std::int64_t> to_long() const;
  [[nodiscard]] std::optional<Int128> to_decimal(int precision, int scale) const;
  [[nodiscard]] std::optional<double> to_double() const;
  [[nodiscard]] std::optional<float> to_float() const;

  /// Whether `value`, printed shortest or to 17 or more digits, spells this number.
  [[nodiscard]] bool is_spelled_by(double value) const;

  /// Whether it has no decimal mark and no exponent, and is not `-0`.
  [[nodiscard]] bool is_integer() const;

  /// A leading zero or plus sign, which a number would lose: `007`, `+1202`.
  [[nodiscard]] bool has_prefix() const { return has_prefix_; }

  /// Whether it could as well be a code: `12E34`, `555 010 123`, `192.168.100.200`.
  [[nodiscard]] bool may_be_code() const { return may_be_code_; }

  /// Whether it is almost surely a code: an IP address, or a `12E34` beyond 64 bits.
  [[nodiscard]] bool is_likely_code() const;

  /// The digits that a decimal needs after and before its point.
  [[nodiscard]] int scale() const { return power_ < 0 ? -power_ : 0; }
  [[nodiscard]] int integer_digits() const;

 private:
  static constexpr std::size_t kMostDigits = 400;

  std::size_t take_digits(std::string_view& text);
  bool take_groups(std::string_view& text, std::string_view separator, std::size_t first_size);
  bool take_exponent(std::string_view& text);
  template <typename Real>
  [[nodiscard]] std::optional<Real> to_real() const;

  // The number is the digits, which have no leading zeros, times ten to `power_`.
  std::array<char, kMostDigits> digits_;
  std::size_t count_ = 0;
  int power_ = 0;
  bool negative_ = false;
  bool is_real_ = false;
  bool has_prefix_ = false;
  bool may_be_code_ = false;
  bool is_dotted_ = false;
};

/// `NaN`, `inf` or `-Infinity`, in any letter case.
std::optional<double> parse_non_finite(std::string_view text);

}  // namespace cleave
