#pragma once

#include <atomic>
#include <cstdint>

#include "core/error.h"

namespace cleave {

/// Lets another thread, or a signal handler, watch and stop a job.
struct Control {
  std::atomic<bool> cancelled = false;
  std::atomic<std::uint64_t> bytes_done = 0;   ///< Stored bytes; starts again with each pass.
  std::atomic<std::uint64_t> bytes_total = 0;  ///< Zero while unknown.

  void throw_if_cancelled() const {
    if (cancelled.load(std::memory_order_relaxed))
      throw Error(ErrorKind::kCancelled, "interrupted");
  }
};

}  // namespace cleave
