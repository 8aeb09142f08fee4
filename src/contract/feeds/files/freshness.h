#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "contract/feeds/files/inbox_file.h"

namespace cleave {

/// A run waits this long at most for files to become quiet, and leaves the others to a later one.
inline constexpr std::chrono::duration<double> kLongestWait{5};

/// Tracks how long files have been unchanged, over all the listings of one run. It also keeps their
/// fingerprints from one listing to the next.
class Freshness {
 public:
  explicit Freshness(std::chrono::duration<double> quiet_for) : quiet_for_(quiet_for) {}

  /// Sets `quiet_in`, `was_fresh` and, if the file is unchanged, `fingerprint`.
  void observe(InboxFile& file);

  /// Requires: `observe` was called for the file.
  void keep_fingerprint(const InboxFile& file) {
    files_.at(file.record.location).fingerprint = file.fingerprint;
  }

 private:
  struct Observation {
    std::string stamp;
    std::uint64_t stored_size = 0;
    std::int64_t version = 0;
    std::chrono::system_clock::time_point changed;
    bool was_fresh = false;
    std::optional<Fingerprint> fingerprint;
  };

  std::chrono::duration<double> quiet_for_;
  std::map<std::string, Observation> files_;  // By location.
};

/// If waiting files will be quiet within `kLongestWait`, sleeps until then and returns true.
bool wait_for_quiet(std::span<const InboxFile> candidates, const Control* control);

}  // namespace cleave
