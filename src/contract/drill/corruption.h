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

enum class Corruption : std::uint8_t {
  kBadBytes,
  kStrayQuote,
  kStrayDelimiter,
  kImpossibleTime,  ///< Month 99.
  kWrongYear,       ///< 1900, which is a valid date.
  kOverlongField,
};

inline constexpr std::array<std::string_view, 6> kCorruptionNames{
    "bad_bytes",  "stray_quote",    "stray_delimiter", "impossible_timestamp",
    "wrong_year", "overlong_field",
};

struct CorruptRecord {
  Corruption kind = Corruption::kBadBytes;
  std::string column;
};

/// By the line on which each record starts. Corruption adds no line.
using CorruptRecords = std::map<std::uint64_t, CorruptRecord>;

/// Writes the text of `input` to `path` as UTF-8, with one record in a hundred corrupted, or enough
/// of a small input to try each kind. The copy lacks the footer, whose totals would be wrong.
CorruptRecords write_corrupt_copy(const std::shared_ptr<Input>& input, const Options& options,
                                  const std::string& path, std::mt19937_64& random,
                                  const Control* control);

}  // namespace cleave
