#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "core/control.h"
#include "core/ticker.h"

namespace cleave {

/// Cancels a job that takes too long, or that makes the process grow by too much memory.
class LimitWatch {
 public:
  LimitWatch(std::optional<std::chrono::duration<double>> time, std::optional<std::uint64_t> memory,
             Control& control,
             std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now());

  /// Ends the watch and withdraws its cancellation, so that the job can record its end. Returns
  /// the limit that was reached, as a message, or empty if none was.
  std::string end();

 private:
  Control& control_;
  std::string reached_;
  std::optional<Ticker> ticker_;
};

}  // namespace cleave
