#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "contract/feeds/files/candidate.h"

namespace cleave {

/// A run waits this long at most for files to become quiet, and leaves the others to a later one.
inline constexpr std::chrono::duration<double> kLongestWait{5};

/// Tells for how long files have been unchanged, over all the listings of one run. It also keeps
/// their fingerprints from one listing to the next.
class Freshness {
 public:
  explicit Freshness(std::chrono::duration<double> quiet_for) : quiet_for_(quiet_for) {}

  /// Sets `quiet_in`, `was_fresh` and, if the file is as it was, `print`.
  void see(Arrival& file);

  /// Requires: `see` has seen the file.
  void keep_fingerprint(const Arrival& file) { files_.at(file.record.location).print = file.print; }

 private:
  struct Sighting {
    std::string stamp;
    std::uint64_t stored_size = 0;
    std::int64_t version = 0;
    std::chrono::system_clock::time_point changed;
    bool was_fresh = false;
    std::optional<Fingerprint> print;
  };

  std::chrono::duration<double> quiet_for_;
  std::map<std::string, Sighting> files_;  // By location.
};

/// Sleeps until the waiting files that will be quiet within `kLongestWait` are. Returns whether
/// there were any.
bool wait_for_quiet(std::span<const Arrival> arrivals, const Control* control);

}  // namespace cleave
