#include "write/text/digits.h"

#include <fmt/compile.h>

#include <chrono>

namespace cleave::text_format {
namespace {

// Without a point, a whole number would be read back as an integer.
template <typename Float>
char* put_with_point(char* out, Float value) {
  char* const end = fmt::format_to(out, FMT_COMPILE("{}"), value);
  const bool is_whole = std::trunc(value) == value &&
                        std::string_view(out, end).find_first_of(".e") == std::string_view::npos;
  return is_whole ? put(end, ".0") : end;
}

std::chrono::year_month_day civil_date(std::int64_t days) {
  return std::chrono::sys_days(std::chrono::days(days));
}

// The calendar repeats every 400 years, which takes a far date back within chrono's range.
char* put_far_date(char* out, std::int64_t days) {
  constexpr std::int64_t kDaysPerEra = 146'097;
  const std::chrono::year_month_day date = civil_date(days % kDaysPerEra);
  return fmt::format_to(out, "{:+05}-{:02}-{:02}",
                        static_cast<int>(date.year()) + days / kDaysPerEra * 400,
                        static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

}  // namespace

constexpr std::array<std::uint32_t, 10'000> kFourDigits = [] {
  std::array<std::uint32_t, 10'000> table{};
  for (std::uint32_t n = 0; n < 10'000; ++n) {
    table[n] = n / 1000 | (n / 100 % 10) << 8 | (n / 10 % 10) << 16 | (n % 10) << 24;
  }
  return table;
}();

char* put_shortest(char* out, double value) { return put_with_point(out, value); }
char* put_shortest(char* out, float value) { return put_with_point(out, value); }

char* put_date(char* out, std::int64_t days) {
  constexpr std::int64_t kYear0 = -719'528;
  constexpr std::int64_t kYear10000 = 2'932'897;
  if (days < kYear0 || days >= kYear10000) return put_far_date(out, days);
  const std::chrono::year_month_day date = civil_date(days);
  const std::uint64_t digits = kAsciiZeros | digits_of(static_cast<int>(date.year()) * 10'000 +
                                                       static_cast<unsigned>(date.month()) * 100 +
                                                       static_cast<unsigned>(date.day()));
  out = put(put_word(out, digits, 4), "-");
  out = put(put_word(out, digits >> 32, 2), "-");
  return put_word(out, digits >> 48, 2);
}

}  // namespace cleave::text_format
