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

  /// Whether `stamp` comes so soon after the last one that the lines between need not be read.
  [[nodiscard]] bool is_next(const Stamp& stamp) const;

  struct Dating {
    std::string assumption;  ///< For the summary.
    bool is_sure = false;    ///< The log's last time agrees with when it was last written.
  };

  /// Sets `earliest` and `rollovers` of `rules`, so that the log ends as late as possible but not
  /// after `written`. With `is_day`, `written` is the start of a day on which the log may end.
  Dating date(ClockRules& rules, std::int64_t written, bool is_day = false) const;

 private:
  struct Point {
    std::uint64_t offset = 0;
    std::int64_t cycle = 0;   // Years or days since the first.
    std::int64_t second = 0;  // Of its day, or of a leap year.
  };

  /// What differs between following years and following days. All in seconds.
  struct Period {
    std::int64_t length;
    std::int64_t disorder;    // A step back by no more than this is no new cycle.
    std::int64_t resolution;  // Times as close as this share a point.
  };

  [[nodiscard]] std::int64_t distance(const Point& from, const Point& to) const;
  [[nodiscard]] std::optional<Point> follow(std::uint64_t offset, const Stamp& stamp) const;
  /// In seconds since 1970, if cycle 0 is the year or day `base`.
  [[nodiscard]] std::int64_t time_of(const Point& point, std::int64_t base) const;
  [[nodiscard]] bool is_real(const Point& point, std::int64_t base) const;

  ClockRules rules_;
  Period period_;
  std::vector<Point> points_;
  Point last_;
  Point latest_;
  std::int64_t stamps_ = 0;
  std::int64_t new_cycles_ = 0;
};

}  // namespace cleave
