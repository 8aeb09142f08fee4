#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cleave {

/// Turns wall-clock times into UTC. Immutable, so threads share one.
class TimeZone {
 public:
  /// Takes a name such as `Asia/Shanghai`, or an offset such as `+08:00`. Throws a usage error.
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
