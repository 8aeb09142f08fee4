#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/time_text.h"

namespace cleave {

/// A piece of a pattern in Spark's letters: a run of one letter, a bracket, or a plain byte.
struct PatternPart {
  char symbol = 0;  ///< The letter or bracket; 0 for a plain byte.
  std::size_t count = 0;
  char plain = 0;
};

/// Throws a usage error if the quotes or brackets of `pattern` do not pair up.
std::vector<PatternPart> split_time_pattern(std::string_view pattern);

/// Throws the usage error that says why `pattern` is no date format.
[[noreturn]] void refuse_time_pattern(std::string_view pattern, std::string_view why);

/// A pattern for dates or timestamps, in Spark's letters (`yyyy-MM-dd`) or strptime's (`%F`).
class TimeFormat {
 public:
  /// Throws a usage error for a letter that it does not know.
  explicit TimeFormat(std::string_view pattern);

  [[nodiscard]] std::optional<TimeText> parse(std::string_view text) const;
  [[nodiscard]] const std::string& pattern() const { return pattern_; }

 private:
  enum class Kind : std::uint8_t {
    kLiteral,
    kNumber,
    kShortYear,
    kFraction,
    kMonthName,
    kWeekday,
    kHalfOfDay,
    kOffset,
    kOpenOptional,
    kCloseOptional,
  };

  struct Step {
    Kind kind = Kind::kLiteral;
    TimeField field = kYear;
    std::size_t least = 0;
    std::size_t most = 0;
    std::string literal;
  };

  void add_spark(std::string_view pattern);
  void add_letters(char letter, std::size_t count);
  void add_strptime(std::string_view pattern);
  bool take(const Step& step, TimeCursor& cursor) const;
  [[noreturn]] void refuse(std::string_view why) const;

  std::string pattern_;
  std::vector<Step> steps_;
  int first_short_year_ = 2000;  // Spark's century; strptime's runs from 1969.
};

}  // namespace cleave
