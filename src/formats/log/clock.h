#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.h"
#include "formats/log/stamp.h"

namespace cleave {

/// What it takes to complete a log's timestamps: the order of day and month, the year, the date.
struct ClockRules {
  enum class Order : std::uint8_t { kOpen, kYearFirst, kDayFirst, kMonthFirst };

  std::string format;  ///< Tried before the usual spellings, unless it is empty.
  Order order = Order::kOpen;
  /// In seconds since 1970. A timestamp without a year or date gets the first one that does not put
  /// it before this. If this is not set, such a timestamp is not usable.
  std::optional<std::int64_t> earliest;
  bool has_dates = false;  ///< If so, a bare time of day is not usable.

  /// Replaces `earliest` from the line at `offset` on.
  struct Rollover {
    std::uint64_t offset = 0;
    std::int64_t earliest = 0;
  };
  std::vector<Rollover> rollovers;  ///< For a log that spans about a year, or a day, or more.

  /// What `--timestamp-format` and `--date-order` say.
  static ClockRules from(const Options& options);

  /// Infers the other rules from some of a log's timestamps, in the log's order, and from when it
  /// was last written. Returns what it assumed, for the summary.
  std::vector<std::string> settle(std::span<const Stamp> stamps, std::int64_t written);

  /// For a stamp that lacks its year, the second of a leap year; in a log without dates, the second
  /// of the day. Otherwise nothing.
  [[nodiscard]] std::optional<std::int64_t> second_in_cycle(Stamp stamp) const;
};

/// How the summary starts to tell which year or date was assumed.
inline constexpr std::string_view kUndatedTimes = "timestamps without a";

/// dating.cc: dates timestamps that have no year or date, by counting how often they start over.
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

  ClockRules rules_;
  Period period_;
  std::vector<Point> points_;
  Point last_;
  Point latest_;
  std::int64_t stamps_ = 0;
  std::int64_t new_cycles_ = 0;
};

/// Rewrites a log's timestamps in a form that a timestamp column parses. One per thread.
class LogClock {
 public:
  struct Time {
    std::size_t size = 0;  ///< Of the timestamp in the text, or 0 if there is none.
    /// Empty if there is no such day or time. It is valid until the next call.
    std::string_view spelled;
  };

  explicit LogClock(ClockRules rules);

  /// The timestamp that `text` starts with.
  Time take(std::string_view text) {
    return is_like_last(text) ? take_like_last(text) : take_new(text);
  }

  /// The spelling of a timestamp that is all of `text`, or empty if `text` is not usable.
  std::string_view read(std::string_view text) {
    const Time time = take(text);
    return time.size == text.size() ? time.spelled : std::string_view();
  }

  [[nodiscard]] std::optional<Stamp> parse(std::string_view text) const;

  /// Applies the rollover for the line at `offset`.
  void move_to(std::uint64_t offset) {
    if (!rules_.rollovers.empty()) roll_over_to(offset);
  }

 private:
  static constexpr std::size_t kMostBytes = 48;

  [[nodiscard]] bool is_like_last(std::string_view text) const;
  void roll_over_to(std::uint64_t offset);
  Time take_like_last(std::string_view text);
  Time take_new(std::string_view text);
  void remember(std::string_view text, const Stamp& stamp);

  ClockRules rules_;
  std::optional<std::int64_t> first_earliest_;
  std::optional<TimeFormat> format_;
  std::array<char, kMostBytes> spelled_{};
  std::size_t spelled_size_ = 0;

  // The next timestamp mostly differs only in its time of day, so the last one serves as a mask:
  // a byte matches if it exceeds `least_` by no more than `slack_`.
  std::array<std::uint8_t, kMostBytes> least_{};
  std::array<std::uint8_t, kMostBytes> slack_{};
  std::size_t last_size_ = 0;
  bool may_gain_year_ = false;
  std::array<TimeText::Part, 4> clock_{};  // Hour, minute, second and fraction.
  bool is_plain_ = false;                  // The text needs no rewriting.
};

}  // namespace cleave
