#include "column/number_text.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/strings.h"

namespace cleave {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// The character at the start of `text` that groups digits, if one does.
std::string_view group_separator(std::string_view text, char mark,
                                 const std::optional<std::string>& thousands) {
  if (text.empty() || text[0] == mark) return {};
  if (thousands) return text.starts_with(*thousands) ? *thousands : std::string_view();
  if (text[0] == ',' || text[0] == '.') return mark == 0 ? "" : text.substr(0, 1);
  for (const std::string_view usual : {"'", " ", "\u00a0", "\u202f", "\u2009", "\u2019"}) {
    if (text.starts_with(usual)) return usual;
  }
  return {};
}

std::string_view without_trailing_zeros(std::string_view digits) {
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

}  // namespace

std::size_t NumberText::take_digits(std::string_view& text) {
  std::size_t taken = 0;
  for (; taken < text.size() && is_digit(text[taken]); ++taken) {
    if (count_ > 0 || text[taken] != '0') digits_[count_++] = text[taken];
  }
  text.remove_prefix(taken);
  return taken;
}

// Groups have three digits, or two before the last group as in India's 12,34,567.
bool NumberText::take_groups(std::string_view& text, std::string_view separator,
                             std::size_t first_size) {
  if (first_size > 3 || count_ != first_size) return false;
  std::size_t pairs = 0;
  std::size_t triples = 0;
  while (take_prefix(text, separator)) {
    const std::size_t size = take_digits(text);
    if (size != 3 && (size != 2 || triples > 0)) return false;
    ++(size == 3 ? triples : pairs);
  }
  is_dotted_ = separator == ".";
  may_be_code_ = separator == " " || (is_dotted_ && triples == 3);
  return pairs == 0 || (separator == "," && triples == 1 && first_size < 3);
}

bool NumberText::take_exponent(std::string_view& text) {
  text.remove_prefix(1);
  const bool down = take_prefix(text, "-");
  may_be_code_ = !down && !take_prefix(text, "+") && !is_real_;
  std::uint16_t exponent = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), exponent);
  text = {end, text.end()};
  power_ += down ? -exponent : exponent;
  is_real_ = true;
  return fault == std::errc();
}

bool NumberText::parse(std::string_view text, char mark,
                       const std::optional<std::string>& thousands) {
  if (text.size() > kMostDigits) return false;
  count_ = 0;
  power_ = 0;
  is_real_ = may_be_code_ = false;
  negative_ = take_prefix(text, "-") || take_prefix(text, "\u2212");
  has_prefix_ = !negative_ && take_prefix(text, "+");
  const std::size_t whole = take_digits(text);
  has_prefix_ = has_prefix_ || (whole > 1 && count_ < whole);
  if (const auto separator = group_separator(text, mark, thousands); !separator.empty()) {
    if (whole == 0 || !take_groups(text, separator, whole)) return false;
    may_be_code_ = may_be_code_ && !thousands;
  }
  if (mark != 0 && text.starts_with(mark)) {
    text.remove_prefix(1);
    power_ = -static_cast<int>(take_digits(text));
    if (power_ == 0 || (whole == 0 && mark == ',')) return false;
    is_real_ = true;
    may_be_code_ = false;
  } else if (whole == 0) {
    return false;
  }
  if (!text.empty() && to_lower(text[0]) == 'e' && !take_exponent(text)) return false;
  return text.empty();
}

bool NumberText::is_integer() const { return !is_real_ && !(negative_ && count_ == 0); }

bool NumberText::is_likely_code() const {
  if (!may_be_code_ || negative_) return false;
  if (is_real_) return !to_long();
  std::int64_t rest = to_long().value_or(0);
  while (rest > 0 && rest % 1000 <= 255) rest /= 1000;
  return is_dotted_ && rest == 0;
}

int NumberText::integer_digits() const {
  return count_ == 0 ? 0 : std::max(static_cast<int>(count_) + power_, 0);
}

std::optional<Int128> NumberText::to_decimal(int precision, int scale) const {
  if (count_ == 0) return 0;
  const int kept = static_cast<int>(count_) + power_ + scale;
  const auto needed = static_cast<int>(without_trailing_zeros({digits_.data(), count_}).size());
  if (kept > precision || kept < needed) return std::nullopt;
  Int128 value = 0;
  for (int at = 0; at < kept; ++at) value = value * 10 + (at < needed ? digits_[at] - '0' : 0);
  return negative_ ? -value : value;
}

std::optional<std::int64_t> NumberText::to_long() const {
  using Limits = std::numeric_limits<std::int64_t>;
  const auto value = to_decimal(kMostDecimalDigits, 0);
  if (!value || *value < Limits::min() || *value > Limits::max()) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

template <typename Real>
std::optional<Real> NumberText::to_real() const {
  std::array<char, kMostDigits + 16> plain;
  plain[0] = '0';
  char* end = std::copy_n(digits_.data(), count_, plain.data() + 1);
  *end++ = 'e';
  end = std::to_chars(end, plain.end(), power_).ptr;
  Real value = 0;
  if (fast_float::from_chars(plain.data(), end, value).ec != std::errc()) return std::nullopt;
  return negative_ ? -value : value;
}

std::optional<double> NumberText::to_double() const { return to_real<double>(); }
std::optional<float> NumberText::to_float() const { return to_real<float>(); }

bool NumberText::is_spelled_by(double value) const {
  const std::string_view wanted = without_trailing_zeros({digits_.data(), count_});
  if (wanted.empty() || (wanted.size() <= 15 && std::isnormal(value))) return true;
  const auto prints_the_digits = [&](auto... precision) {
    std::array<char, kMostDigits + 16> printed;
    char* end = std::to_chars(printed.begin(), printed.end(), std::abs(value),
                              std::chars_format::scientific, precision...)
                    .ptr;
    end = std::remove(printed.data(), std::find(printed.data(), end, 'e'), '.');
    return without_trailing_zeros({printed.data(), end}) == wanted;
  };
  return prints_the_digits() || prints_the_digits(std::max(static_cast<int>(count_), 17) - 1);
}

std::optional<double> parse_non_finite(std::string_view text) {
  const bool negative = take_prefix(text, "-");
  if (equals_ignoring_case(text, "nan")) return std::numeric_limits<double>::quiet_NaN();
  if (!negative) take_prefix(text, "+");
  if (!equals_ignoring_case(text, "inf") && !equals_ignoring_case(text, "infinity")) return {};
  return std::numeric_limits<double>::infinity() * (negative ? -1 : 1);
}

}  // namespace cleave
