// Spark's arithmetic, and its casts between text and numbers, where DuckDB's differ.
#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "column/value_parser.h"
#include "core/strings.h"
#include "sql/native/function.h"
#include "types/types.h"

namespace cleave::sql::native {
namespace {

using arrow::Decimal256;

constexpr int kDecimal256Digits = 76;

/// A decimal number of any length: 0.`digits` times ten to the power of `point`.
struct Digits {
  bool is_negative = false;
  std::string digits;  // Without leading zeros, so empty for zero.
  std::int64_t point = 0;

  // Rounds half away from zero, to `scale` places after the point.
  void round(std::int64_t scale) {
    const std::int64_t kept = point + scale;
    if (kept >= std::ssize(digits)) return;
    const bool goes_up = kept >= 0 && digits[kept] >= '5';
    digits.resize(std::max<std::int64_t>(kept, 0));
    if (!goes_up) return;
    digits.resize(digits.find_last_not_of('9') + 1);
    if (digits.empty()) {
      digits = "1";
      ++point;
    } else {
      ++digits.back();
    }
  }
};

bool take_sign(Text& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

template <typename Integer>
std::optional<Integer> parse_integer(Text text) {
  if (text.size() > 1 && text[0] == '+' && is_digit(text[1])) text.remove_prefix(1);
  Integer value = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), value);
  return fault == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<Digits> parse_digits(Text text) {
  Digits number{.is_negative = take_sign(text)};
  const std::size_t mark = text.find_first_of("eE");
  const auto exponent = mark == Text::npos ? 0 : parse_integer<std::int32_t>(text.substr(mark + 1));
  text = text.substr(0, mark);
  const std::size_t whole = std::min(text.find('.'), text.size());
  number.digits.append(text, 0, whole).append(text.substr(std::min(whole + 1, text.size())));
  if (!exponent || number.digits.empty() || !std::ranges::all_of(number.digits, is_digit)) {
    return std::nullopt;
  }
  const std::size_t zeros = std::min(number.digits.find_first_not_of('0'), number.digits.size());
  number.digits.erase(0, zeros);
  number.point = static_cast<std::int64_t>(whole - zeros) + *exponent;
  return number;
}

std::optional<std::int64_t> text_to_long(Text text, bool is_try) {
  return cast_result(parse_integer<std::int64_t>(java_trim(text)), text, is_try, "whole number");
}

// Overloads of `text_to_long` for `cleave sql`, where an argument's type is not known.
std::int64_t long_to_long(std::int64_t value, bool /*is_try*/) { return value; }

std::optional<std::int64_t> double_to_long(double value, bool is_try) {
  if (std::abs(value) < 0x1p63) return static_cast<std::int64_t>(value);
  return cast_result(std::optional<std::int64_t>(), java_text(value), is_try, "long");
}

std::optional<bool> text_to_boolean(Text text, bool is_try) {
  static const ValueParser declared{.declared = true};
  return cast_result(declared.to_boolean(java_trim(text)), text, is_try, "boolean");
}

template <typename Real>
std::optional<Real> parse_real(Text text) {
  if (text == "+NaN" || text == "-NaN" || equals_ignoring_case(text, "nan")) return NAN;
  const Real sign = take_sign(text) ? -1 : 1;
  if (equals_ignoring_case(text, "inf") || equals_ignoring_case(text, "infinity")) {
    return sign * INFINITY;
  }
  if (text.empty() || !(is_digit(text[0]) || text[0] == '.')) return std::nullopt;
  if (to_lower(text.back()) == 'd' || to_lower(text.back()) == 'f') text.remove_suffix(1);
  Real value = 0;
  const bool is_hex = text.size() > 2 && text[0] == '0' && to_lower(text[1]) == 'x' &&
                      text.find_first_of("pP") != Text::npos;
  const char* end =
      is_hex ? std::from_chars(text.begin() + 2, text.end(), value, std::chars_format::hex).ptr
             : fast_float::from_chars(text.begin(), text.end(), value).ptr;
  return end == text.end() ? std::optional(sign * value) : std::nullopt;
}

template <typename Real>
std::optional<Real> text_to_real(Text text, bool is_try) {
  return cast_result(parse_real<Real>(java_trim(text)), text, is_try, "number");
}

std::optional<Unscaled> text_to_decimal(Text text, std::int32_t precision, std::int32_t scale,
                                        bool is_try) {
  std::optional<Digits> number = parse_digits(java_trim(text));
  if (number) number->round(scale);
  if (number && number->digits.empty() && number->point < kMostDecimalDigits) return Unscaled(0);
  if (!number || number->point + scale > precision) {
    if (!is_try) fail_cast(text, fmt::format("decimal({},{})", precision, scale));
    return std::nullopt;
  }
  number->digits.resize(number->point + scale, '0');
  Unscaled value = 0;
  for (const char digit : number->digits) value = value * 10 + (digit - '0');
  return number->is_negative ? Unscaled(-value) : value;
}

std::optional<Unscaled> double_to_decimal(double value, std::int32_t precision, std::int32_t scale,
                                          bool is_try) {
  if (!std::isfinite(value)) return std::nullopt;
  return text_to_decimal(java_text(value), precision, scale, is_try);
}

float double_to_float(double value) { return static_cast<float>(value); }

// Spark rounds the printed digits, so 2.675 rounds up although the nearest double is below it.
double round_double(double value, std::int32_t scale) {
  if (!std::isfinite(value)) return value;
  if (scale >= 0 && scale <= 15) {  // A shortcut for values that are not close to a tie.
    const double unit = Unscaled::GetScaleMultiplier(scale).low_bits();
    const double nearest = std::round(value * unit);
    if (std::abs(nearest) < 1e12 && std::abs(value * unit - nearest) < 0.499) {
      return nearest / unit + 0.0;
    }
  }
  Digits number = *parse_digits(java_text(value));
  number.round(scale);
  if (number.digits.empty()) return 0;
  return std::copysign(*parse_real<double>(fmt::format(".{}e{}", number.digits, number.point)),
                       value);
}

std::int64_t saturated_long(double value) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (std::isnan(value)) return 0;
  if (std::abs(value) < 0x1p63) return static_cast<std::int64_t>(value);
  return value < 0 ? Limits::min() : Limits::max();
}

template <typename Number>
Number divisor(Number value) {
  if (value == Number(0)) fail("division by zero; try_divide(a, b) gives null for it");
  return value;
}

double divide_doubles(double left, double right) { return left / divisor(right); }

std::int64_t divide_longs(std::int64_t left, std::int64_t right) {
  if (right == -1 && left == INT64_MIN) fail("the quotient is too large for a long");
  return left / divisor(right);
}

template <typename Number>
Number truncated_remainder(Number left, Number right) {
  if constexpr (std::is_floating_point_v<Number>) {
    return std::fmod(left, divisor(right));
  } else {
    return right == Number(-1) ? Number(0) : Number(left % divisor(right));
  }
}

// With `is_positive`, this is `pmod`.
template <typename Number>
Number remainder_of(Number left, Number right, bool is_positive) {
  const Number rest = truncated_remainder(left, right);
  if (!is_positive || !(rest < Number(0))) return rest;
  if constexpr (std::is_integral_v<Number>) {
    return right < 0 ? rest : rest + right;
  } else {
    return truncated_remainder(Number(rest + right), right);
  }
}

Decimal256 shifted_left(const Unscaled& number, int places) {
  const Decimal256 value(number);
  if (places > kDecimal256Digits - kMostDecimalDigits &&
      !value.FitsInPrecision(std::max(kDecimal256Digits - places, 1))) {
    fail("the result is too large for a decimal");
  }
  return value.IncreaseScaleBy(places);
}

Decimal256 rounded_quotient(const Decimal256& left, const Decimal256& right) {
  const auto [quotient, rest] = *left.Divide(right);
  const bool goes_up = Decimal256::Abs(rest) * 2 >= Decimal256::Abs(right);
  return quotient + (goes_up ? left.Sign() * right.Sign() : 0);
}

// A fast path for `rounded_quotient` of `left` shifted by `places`, if both fit 64 bits.
std::optional<Unscaled> quick_quotient(const Unscaled& left, const Unscaled& right, int places) {
  const auto is_long = [](const Unscaled& value) {
    return value.high_bits() == static_cast<std::int64_t>(value.low_bits()) >> 63;
  };
  if (places < 0 || places > 18 || !is_long(left) || !is_long(right)) return std::nullopt;
  const __int128 below = static_cast<std::int64_t>(divisor(right).low_bits());
  const __int128 above = static_cast<std::int64_t>(left.low_bits()) *
                         static_cast<__int128>(Unscaled::GetScaleMultiplier(places).low_bits());
  const __int128 quotient = (above + ((above < 0) == (below < 0) ? below : -below) / 2) / below;
  return Unscaled(static_cast<std::int64_t>(quotient >> 64), static_cast<std::uint64_t>(quotient));
}

// `operation` is one of + - * / % div pmod. The result is rounded half up to `scale`.
Unscaled decimal_arithmetic(Text operation, Unscaled left, std::int32_t left_scale, Unscaled right,
                            std::int32_t right_scale, std::int32_t scale) {
  if (operation == "/") {
    if (const auto quotient = quick_quotient(left, right, scale + right_scale - left_scale))
      return *quotient;
  }
  Decimal256 result;
  int exact_scale = scale;
  if (operation == "*") {
    result = Decimal256(left) * Decimal256(right);
    exact_scale = left_scale + right_scale;
  } else if (operation == "/" || operation == "div") {
    const int places = scale + right_scale - left_scale;
    const Decimal256 above = shifted_left(left, std::max(places, 0));
    const Decimal256 below = shifted_left(divisor(right), std::max(-places, 0));
    result = operation == "/" ? rounded_quotient(above, below) : Decimal256(above / below);
  } else {
    exact_scale = std::max(left_scale, right_scale);
    const Decimal256 a = shifted_left(left, exact_scale - left_scale);
    const Decimal256 b = shifted_left(right, exact_scale - right_scale);
    if (operation == "+" || operation == "-") {
      result = a + (operation == "+" ? b : Decimal256(-b));
    } else {
      result = a.Divide(divisor(b))->second;
      if (operation == "pmod" && result.IsNegative() && !b.IsNegative()) result += b;
    }
  }
  result = result.ReduceScaleBy(exact_scale - scale, true);
  if (!result.FitsInPrecision(kMostDecimalDigits)) fail("the result is too large for a decimal");
  const auto words = result.little_endian_array();
  return {static_cast<std::int64_t>(words[1]), words[0]};
}

double sign_of(double value) { return value > 0 ? 1 : value < 0 ? -1 : value; }

double square_root(double value) { return std::sqrt(value); }

// Unlike C's, Java's `pow` has no value for 1 to the power of infinity or NaN.
double power(double base, double exponent) {
  return std::abs(base) == 1 && !std::isfinite(exponent) ? NAN : std::pow(base, exponent);
}

std::optional<double> logarithm(double value, bool is_decimal) {
  if (value <= 0) return std::nullopt;
  return is_decimal ? std::log10(value) : std::log(value);
}

// `index` counts from 1, and from the end if it is negative.
bool lacks_item(ItemCount count, std::int32_t index, bool is_try) {
  if (index == 0) fail("element_at counts from 1");
  const bool lacks = std::abs(std::int64_t{index}) > static_cast<std::int32_t>(count);
  if (!lacks || is_try) return lacks;
  fail(fmt::format("an array of {} has no item {}; try_element_at gives null for it",
                   static_cast<std::int32_t>(count), index));
}

std::int32_t item_count(ItemCount count) { return static_cast<std::int32_t>(count); }

double exact_double(std::int64_t value) {
  const auto real = static_cast<double>(value);
  if (real == 0x1p63 || static_cast<std::int64_t>(real) != value) {
    fail(fmt::format("the table keeps this as a double, which cannot hold {}", value));
  }
  return real;
}

}  // namespace

template <typename Real>
std::string java_text(Real value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  std::array<char, 40> buffer{};
  const auto print = [&](auto... format) {
    return std::string(buffer.data(),
                       std::to_chars(buffer.begin(), buffer.end(), value, format...).ptr);
  };
  const bool is_plain = value == 0 || (std::abs(value) >= Real(1e-3) && std::abs(value) < 1e7);
  std::string text = print(is_plain ? std::chars_format::fixed : std::chars_format::scientific);
  const bool has_point = text.find('.') != std::string::npos;
  if (is_plain) return has_point ? text : text + ".0";
  if (!has_point) text = print(std::chars_format::scientific, 1);
  const std::size_t mark = text.find('e');
  return fmt::format("{}E{}", Text(text).substr(0, mark), std::stoi(text.substr(mark + 1)));
}

template std::string java_text(double value);

std::span<const Function> number_functions() {
  static const Function all[] = {
      function<text_to_long>("spark_long"),
      function<long_to_long>("spark_long"),
      function<double_to_long>("spark_long"),
      function<text_to_boolean>("spark_boolean"),
      function<text_to_real<double>>("spark_double"),
      function<text_to_real<float>>("spark_float"),
      function<double_to_float>("spark_float"),
      function<text_to_decimal>("spark_decimal"),
      function<double_to_decimal>("spark_decimal"),
      function<java_text<double>>("spark_string"),
      function<java_text<float>>("spark_string"),
      function<round_double>("spark_round"),
      function<saturated_long>("spark_saturated_long"),
      function<divide_doubles>("spark_divide"),
      function<divide_longs>("spark_div"),
      function<remainder_of<std::int64_t>>("spark_remainder"),
      function<remainder_of<float>>("spark_remainder"),
      function<remainder_of<double>>("spark_remainder"),
      function<decimal_arithmetic>("spark_arithmetic"),
      function<sign_of>("spark_sign"),
      function<square_root>("spark_sqrt"),
      function<power>("spark_pow"),
      function<logarithm>("spark_log"),
      function<lacks_item>("spark_lacks_item"),
      function<item_count>("spark_size"),
      function<exact_double>("spark_exact_double"),
  };
  return all;
}

}  // namespace cleave::sql::native
