#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/arithmetic.h"

namespace cleave::incidents {

/// The time of a record that has none. It sorts first, and a window can be subtracted from it.
inline constexpr std::int64_t kNoTime = INT64_MIN / 2;

constexpr std::int64_t second_of(std::int64_t time) { return floor_divide(time, 1'000'000); }

/// One log record. It does not own its text.
struct Event {
  std::int64_t time = kNoTime;  ///< Microseconds since 1970.
  std::uint64_t line = 0;
  std::uint64_t file_number = 0;
  std::uint64_t source_key = 0;  ///< Stored only for errors and precursors.
  std::uint64_t error_of = 0;    ///< A bit for each rule whose `error` it matches.
  std::uint64_t precursor_of = 0;
  std::string_view level;
  std::string_view service;
  std::string_view logger;
  std::string_view thread;
  std::string_view trace_id;
  std::string_view code;     ///< Of an error only.
  std::string_view message;  ///< With its stack trace.

  // These are not stored, but filled in when it is read back.
  std::uint64_t offset = 0;  ///< In the store. It grows in input order.
  std::string_view file;
  std::string_view source;  ///< The service, or else the file's name without its rotation.

  void append_to(std::string& bytes) const;
  static Event decode(std::string_view bytes);

  /// The first line of the message that has any text.
  [[nodiscard]] std::string_view headline() const;
};

/// "2024-03-01T08:00:00.250Z", with `before_clock` for the T. Empty for `kNoTime`.
std::string time_text(std::int64_t time, bool is_utc, char before_clock = 'T');

/// "2024-03-01 08:00:00"
inline std::string second_text(std::int64_t time) {
  return time_text(time, false, ' ').substr(0, 19);
}

/// "250 ms", "1.5 s", "5 min".
std::string span_text(std::int64_t micros);

/// A hash that is never zero, since zero means no key. `seed` chains several texts into one key.
std::uint64_t key_of(std::string_view text, std::uint64_t seed = 0);

}  // namespace cleave::incidents
