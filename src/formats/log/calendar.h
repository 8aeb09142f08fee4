#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/log/clock.h"

namespace cleave {

/// Dates timestamps that have no year, or no date, by counting how often they start over.
class LogCalendar {
 public:
  /// Follows the timestamps that `rules` cannot date.
  explicit LogCalendar(ClockRules rules);

  /// Adds the timestamp of the line at `offset`. Offsets ascend.
  void add(std::uint64_t offset, const Stamp& stamp);

  /// Whether `stamp` comes so soon after the last one that the lines between need no look.
  [[nodiscard]] bool is_next(const Stamp& stamp) const;

  struct Dating {
    std::string assumption;  ///< For the summary.
    bool is_sure = false;    ///< The log ends just when it was last written.
  };

  /// Sets `earliest` and `rollovers` of `rules`, so that the log ends as late as it can have if it
  /// was last written at `written`. With `is_day`, that is only the start of the day.
  Dating date(ClockRules& rules, std::int64_t written, bool is_day = false) const;

 private:
  struct Mark {
    std::uint64_t offset = 0;
    std::int64_t lap = 0;     // Years or days since the first.
    std::int64_t second = 0;  // Of its day, or of a leap year.
  };

  /// What differs between following years and following days. All in seconds.
  struct Cycle {
    std::int64_t length;
    std::int64_t disorder;  // A step back by no more than this is no new lap.
    std::int64_t grain;     // Times as close as this share a mark.
  };

  [[nodiscard]] std::int64_t distance(const Mark& from, const Mark& to) const;
  [[nodiscard]] std::optional<Mark> follow(std::uint64_t offset, const Stamp& stamp) const;
  /// In seconds since 1970, if lap 0 is the year or day `base`.
  [[nodiscard]] std::int64_t time_of(const Mark& mark, std::int64_t base) const;
  [[nodiscard]] bool is_real(const Mark& mark, std::int64_t base) const;

  ClockRules rules_;
  Cycle cycle_;
  std::vector<Mark> marks_;
  Mark last_;
  Mark latest_;
  std::int64_t stamps_ = 0;
  std::int64_t new_laps_ = 0;
};

}  // namespace cleave
