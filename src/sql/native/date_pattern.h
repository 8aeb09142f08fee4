#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/time_format.h"

namespace cleave::sql::native {

/// A parsed wall-clock time, and its offset from UTC if it has one. Both are microseconds.
struct ParsedTime {
  std::int64_t local = 0;
  std::optional<std::int64_t> offset;
};

/// Reads text by a pattern exactly as Spark does. `TimeFormat`, for columns, is more lenient.
class DateParser {
 public:
  /// Throws a usage error for a pattern that Spark refuses, or by which it misreads ordinary text.
  explicit DateParser(const std::string& pattern);

  [[nodiscard]] std::optional<ParsedTime> parse(std::string_view text) const;

 private:
  struct Step : PatternPart {
    std::size_t least = 0;     // The digits of a number.
    std::size_t most = 0;      // 0 if it is no number.
    std::size_t reserved = 0;  // Digits to leave for the numbers that follow without a gap.
  };
  struct Progress;

  static bool take(const Step& step, Progress& progress);

  std::vector<Step> steps_;
};

/// Spells times by a pattern, as Spark's `date_format` does.
class DatePrinter {
 public:
  /// Throws a usage error for a pattern that Spark refuses.
  explicit DatePrinter(const std::string& pattern);

  /// Both are microseconds.
  [[nodiscard]] std::string print(std::int64_t local, std::int64_t offset) const;

 private:
  std::vector<PatternPart> parts_;
};

}  // namespace cleave::sql::native
