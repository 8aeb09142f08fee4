// Formats numbers, dates and times. Each function returns the end of what it wrote, and may write
// up to eight bytes beyond that.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace cleave::text_format {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::uint64_t kEightDigits = 100'000'000;
inline constexpr std::uint64_t kAsciiZeros = 0x3030303030303030;

inline char* put(char* out, std::string_view text) { return out + text.copy(out, text.size()); }

inline char* put_word(char* out, std::uint64_t word, int size) {
  std::memcpy(out, &word, sizeof word);
  return out + size;
}

extern const std::array<std::uint32_t, 10'000> kFourDigits;

/// The eight digits of `value`, one in each byte and the first in the lowest.
inline std::uint64_t digits_of(std::uint32_t value) {
  return kFourDigits[value / 10'000] | std::uint64_t{kFourDigits[value % 10'000]} << 32;
}

/// Exactly `width` digits, which is 1 to 8.
inline char* put_padded(char* out, std::uint32_t value, int width) {
  return put_word(out, (digits_of(value) | kAsciiZeros) >> (64 - 8 * width), width);
}

/// Requires: `value` has at most eight digits.
inline char* put_up_to_8_digits(char* out, std::uint32_t value) {
  const std::uint64_t digits = digits_of(value);
  const int zeros = std::countr_zero(digits | std::uint64_t{1} << 56) / 8;
  return put_word(out, (digits | kAsciiZeros) >> (8 * zeros), 8 - zeros);
}

inline char* put_unsigned(char* out, std::uint64_t value) {
  if (value < kEightDigits) return put_up_to_8_digits(out, value);
  const std::uint64_t high = value / kEightDigits;
  if (high < kEightDigits) {
    out = put_up_to_8_digits(out, high);
  } else {
    out = put_padded(put_up_to_8_digits(out, high / kEightDigits), high % kEightDigits, 8);
  }
  return put_padded(out, value % kEightDigits, 8);
}

inline char* put_sign(char* out, bool negative) {
  *out = '-';
  return out + (negative ? 1 : 0);
}

inline std::uint64_t magnitude(std::int64_t value) {
  return value < 0 ? 0 - static_cast<std::uint64_t>(value) : value;
}

inline char* put_signed(char* out, std::int64_t value) {
  return put_unsigned(put_sign(out, value < 0), magnitude(value));
}

/// Eight digits without their trailing zeros, but at least one.
inline char* put_trimmed(char* out, std::uint32_t value) {
  const std::uint64_t digits = digits_of(value);
  return put_word(out, digits | kAsciiZeros, 8 - std::countl_zero(digits | 1) / 8);
}

/// The shortest text that reads back as the finite `value`, always with a point or an exponent.
char* put_shortest(char* out, double value);
char* put_shortest(char* out, float value);

/// The same, but quick for the short decimals that most data holds. No two decimals of up to 15
/// digits share a double, so one that gives `value` back is the shortest.
inline char* put_double(char* out, double value) {
  const double size = std::fabs(value);
  if (!(size < 1e7)) return put_shortest(out, value);
  // A rounding error is harmless: the check below then falls back to `put_shortest`.
  const auto scaled = static_cast<std::int64_t>(size * 1e8 + 0.49);
  if (static_cast<double>(scaled) / 1e8 != size) return put_shortest(out, value);
  const auto digits = static_cast<std::uint64_t>(scaled);
  out = put_up_to_8_digits(put_sign(out, std::signbit(value)), digits / kEightDigits);
  *out = '.';
  return put_trimmed(out + 1, digits % kEightDigits);
}

/// `days` since 1970 as 2024-03-01.
char* put_date(char* out, std::int64_t days);

/// Writes a point and the fraction without trailing zeros, or nothing for zero.
inline char* put_fraction(char* out, std::uint32_t nanoseconds) {
  if (nanoseconds == 0) return out;
  *out++ = '.';
  if (nanoseconds % 10 == 0) return put_trimmed(out, nanoseconds / 10);
  return put_padded(put_padded(out, nanoseconds / 10, 8), nanoseconds % 10, 1);
}

/// `seconds` since midnight as 08:00:00.
inline char* put_clock(char* out, std::uint32_t seconds) {
  constexpr std::uint64_t kPattern = 0x30303a30303a3030;
  const std::uint32_t apart = seconds / 3600 * 1'000'000 + seconds / 60 % 60 * 1000 + seconds % 60;
  return put_word(out, digits_of(apart) | kPattern, 8);
}

}  // namespace cleave::text_format
