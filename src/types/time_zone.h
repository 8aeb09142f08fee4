#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cleave {

/// The IANA name, `UTC`, or the offset as `+08:00` or `+08:00:30`, of a zone in any spelling that
/// Spark takes: also `PST`, `GMT+8` or `+0800`. Throws a usage error.
std::string canonical_zone(const std::string& name);

/// Turns wall-clock times into UTC. Immutable, so threads share one.
class TimeZone {
 public:
  /// Takes what `canonical_zone` takes.
  explicit TimeZone(const std::string& name);

  /// Both are microseconds since 1970. A time that the clocks skipped has no value, and one that
  /// they passed twice is the earlier, as in Spark.
  [[nodiscard]] std::optional<std::int64_t> to_utc(std::int64_t local) const;

  /// Like `to_utc`, but moves a skipped time forward by the length of the gap, as Spark does.
  [[nodiscard]] std::int64_t to_utc_or_later(std::int64_t local) const;

  /// How far the wall clock is ahead of UTC at that instant.
  [[nodiscard]] std::int64_t offset_at(std::int64_t utc) const;

 private:
  /// A stretch of wall-clock time with one offset.
  struct Period {
    std::int64_t begin;
    std::int64_t end;
    std::int64_t offset;
  };

  /// `time`, moved by whole cycles of the calendar into the years that `periods_` covers.
  [[nodiscard]] std::int64_t listed(std::int64_t time) const;

  std::vector<Period> periods_;
};

}  // namespace cleave
