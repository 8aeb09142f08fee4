#include "core/limit_watch.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <utility>

namespace cleave {
namespace {

constexpr std::chrono::milliseconds kLimitPeriod{5};

// Mapped files do not count, since the system can drop their pages.
std::int64_t resident_bytes() {
  std::int64_t total = 0;
  std::int64_t resident = 0;
  std::int64_t mapped = 0;
  std::ifstream("/proc/self/statm") >> total >> resident >> mapped;
  return (resident - mapped) * sysconf(_SC_PAGESIZE);
}

}  // namespace

LimitWatch::LimitWatch(std::optional<std::chrono::duration<double>> time,
                       std::optional<std::uint64_t> memory, Control& control,
                       std::chrono::steady_clock::time_point start)
    : control_(control) {
  if (!time && !memory) return;
  ticker_.emplace(kLimitPeriod, [this, time, memory, start, before = resident_bytes()] {
    if (control_.cancelled) return;
    if (time && std::chrono::steady_clock::now() - start > *time) {
      reached_ =
          fmt::format("the run reached its time limit of {:g} s; raise limits.time", time->count());
    } else if (memory && std::cmp_greater(resident_bytes() - before, *memory)) {
      reached_ = fmt::format(
          "the run reached its memory limit of {:.4g} MB; raise limits.memory, or load less at a "
          "time",
          static_cast<double>(*memory) / 1e6);
    }
    if (!reached_.empty()) control_.cancelled = true;
  });
}

std::string LimitWatch::end() {
  ticker_.reset();
  if (!reached_.empty()) control_.cancelled = false;
  return reached_;
}

}  // namespace cleave
