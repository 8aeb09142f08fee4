#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <string_view>

#include "core/options.h"
#include "io/input.h"

namespace cleave {

enum class Harm : std::uint8_t {
  kBadBytes,
  kStrayQuote,
  kStrayDelimiter,
  kImpossibleTime,  ///< Month 99.
  kWrongYear,       ///< 1900, which is a valid date.
  kOverlongField,
};

inline constexpr std::array<std::string_view, 6> kHarmNames{
    "bad_bytes",  "stray_quote",    "stray_delimiter", "impossible_timestamp",
    "wrong_year", "overlong_field",
};

struct Injury {
  Harm harm = Harm::kBadBytes;
  std::string column;
};

/// By the line on which the damaged record starts. Damage adds no line.
using Injuries = std::map<std::uint64_t, Injury>;

/// Writes the text of `input` to `path` as UTF-8, with one record in a hundred damaged, or enough
/// of a small input to try each harm. The copy lacks the footer, whose totals the damage would
/// break.
Injuries write_damaged_copy(Input& input, const Options& options, const std::string& path,
                            std::mt19937_64& random, const Control* control);

}  // namespace cleave
