#pragma once

#include <string_view>

namespace cleave::incidents {

inline constexpr std::string_view kShippedRules = R"yaml(
rules:
  - name: memory
    meaning: The heap ran out, after garbage collection had stopped freeing memory.
    error: OutOfMemoryError
    after: GC overhead limit exceeded
    within: 3s

  - name: connection_pool
    meaning: A connection was refused, after the pool had none left to give.
    error:
      - Connection refused
      - Connection (was|is|has been|to \S+) refused
      - refused (the |a )?connection
      - ConnectionRefused
      - ECONNREFUSED
    after:
      - Connection is not available
      - pool (is )?exhausted
      - Timeout waiting for (idle object|connection from pool)
      - QueuePool limit
    within: 5s

  - name: disk_full
    meaning: The disk had no room for a write.
    error:
      - (could not|cannot|can't|failed to|unable to) (write|flush|extend)
      - (write|flush) (failed|error)
      - No space left on device
      - \bENOSPC\b
    after:
      - low (on )?disk space
      - (disk|disk is|disk space|disk space is) (low|nearly full|almost full)
      - (high|flood stage) disk watermark.*exceeded
      - disk usage\D{0,40}(9\d|100)(\.\d+)? ?%
      - No space left on device
    within: 5m

  - name: disk_full
    meaning: The disk had no room for a write.
    error:
      - No space left on device
      - \bENOSPC\b
      - Disk quota exceeded
      - not enough space on the disk
      - (disk|disk is) full

  - name: timeout
    meaning: A call timed out, after the same request had been slow or had retried.
    error:
      - timed out
      - timeout
      - deadline.exceeded
      - ETIMEDOUT
    after:
      - slow (query|request|response|call|upstream)
      - is slow
      - responding slowly
      - high latency
      - still waiting
      - retrying
    within: 30s
    scope: incident
)yaml";

}  // namespace cleave::incidents
