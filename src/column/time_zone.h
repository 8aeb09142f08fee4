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

 private:
  /// A stretch of wall-clock time with one offset.
  struct Period {
    std::int64_t begin;
    std::int64_t end;
    std::int64_t offset;
  };

  std::vector<Period> periods_;
};

}  // namespace cleave
