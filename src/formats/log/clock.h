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

/// What one log's timestamps leave unsaid.
struct ClockRules {
  enum class Order : std::uint8_t { kOpen, kYearFirst, kDayFirst, kMonthFirst };

  std::string format;  ///< Tried before the usual spellings, unless it is empty.
  Order order = Order::kOpen;
  /// A timestamp without a year or date is the first such time from here on, in seconds since 1970.
  /// Without this it is not usable.
  std::optional<std::int64_t> earliest;
  bool has_dates = false;  ///< So a bare time of day is not usable.

  /// What stands for `earliest` from the line at `offset` on.
  struct Rollover {
    std::uint64_t offset = 0;
    std::int64_t earliest = 0;
  };
  std::vector<Rollover> rollovers;  ///< For a log that spans about a year, or a day, or more.

  /// What `--timestamp-format` and `--date-order` say.
  static ClockRules from(const Options& options);

  /// Settles the rest from some of a log's timestamps, in their order, and from when the log was
  /// last written. Returns what it assumed, for the summary.
  std::vector<std::string> settle(std::span<const Stamp> stamps, std::int64_t written);

  /// How far into a leap year `stamp` is if it lacks only its year, or in a log without dates how
  /// far into its day.
  [[nodiscard]] std::optional<std::int64_t> second_in_cycle(Stamp stamp) const;
};

/// How the summary starts to tell which year or date was assumed.
inline constexpr std::string_view kUndatedTimes = "timestamps without a";

/// Spells a log's timestamps so that a column reads them. One per thread.
class LogClock {
 public:
  struct Time {
    std::size_t size = 0;  ///< Of the timestamp in the text, or 0 if there is none.
    /// Empty if there is no such day or time. It lies in the text if that needed no change, and
    /// else lasts until the next call.
    std::string_view spelled;
  };

  explicit LogClock(ClockRules rules);

  /// The timestamp that `text` starts with.
  Time take(std::string_view text) { return is_like_last(text) ? repeat(text) : learn(text); }

  /// The spelling of a timestamp that is all of `text`, or empty if `text` is not usable.
  std::string_view read(std::string_view text) {
    const Time time = take(text);
    return time.size == text.size() ? time.spelled : std::string_view();
  }

  [[nodiscard]] std::optional<Stamp> parse(std::string_view text) const;

  /// Follows the rules' rollovers to the line at `offset`.
  void move_to(std::uint64_t offset) {
    if (!rules_.rollovers.empty()) roll_over_to(offset);
  }

 private:
  static constexpr std::size_t kMostBytes = 48;

  [[nodiscard]] bool is_like_last(std::string_view text) const;
  void roll_over_to(std::uint64_t offset);
  Time repeat(std::string_view text);
  Time learn(std::string_view text);
  void remember(std::string_view text, const Stamp& stamp);

  ClockRules rules_;
  std::optional<std::int64_t> first_earliest_;
  std::optional<TimeFormat> format_;
  std::array<char, kMostBytes> spelled_{};
  std::size_t spelled_size_ = 0;

  // Neighbours mostly differ only in their clock, so the last timestamp serves as a stencil: a byte
  // fits if it exceeds `least_` by no more than `slack_`.
  std::array<std::uint8_t, kMostBytes> least_{};
  std::array<std::uint8_t, kMostBytes> slack_{};
  std::size_t last_size_ = 0;
  bool may_gain_year_ = false;
  std::array<TimeText::Part, 4> clock_{};  // Hour, minute, second and fraction.
  bool is_plain_ = false;                  // Its own text will do.
};

}  // namespace cleave
