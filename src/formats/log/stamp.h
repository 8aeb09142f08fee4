#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "types/time_format.h"
#include "types/time_text.h"

namespace cleave {

inline constexpr std::int64_t kDaySeconds = 86'400;

/// Gives `time` the year, month and day of a count of seconds since 1970.
void set_date(TimeText& time, std::int64_t seconds);

/// A log's timestamp as it was written. It may be invalid, such as 30 February.
struct Stamp {
  /// What the text tells of the date.
  enum class Date : std::uint8_t {
    kWhole,
    kOpenOrder,   ///< 01/02/2024, read day first.
    kThreePairs,  ///< 24/01/02, read as year, month and day, the year still two digits.
    kNoYear,      ///< Mar 15
    kTwoPairs,    ///< 03-15, read month first.
    kNone,        ///< Only a time of day.
    kEpoch,       ///< A count since 1970.
  };

  TimeText time;
  Date date = Date::kWhole;
  std::size_t size = 0;           ///< Of its text.
  bool has_plain_clock = true;    ///< Its clock can be copied digit for digit: no PM, no epoch.
  bool has_unknown_zone = false;  ///< A name such as CST, which several zones have.
  bool is_cut = false;            ///< It had digits finer than a microsecond.

  /// A time of day or a long number, which also starts many lines that are no record.
  [[nodiscard]] bool is_weak() const { return date == Date::kNone || date == Date::kEpoch; }
};

/// Whether `text` may start with a zone such as Europe/Berlin.
bool starts_like_region(std::string_view text);

/// The timestamp that `text` starts with, in any spelling that logs commonly have.
std::optional<Stamp> parse_stamp(std::string_view text);

/// The same in a given format, which a zone may follow.
std::optional<Stamp> parse_stamp(std::string_view text, const TimeFormat& format);

}  // namespace cleave
