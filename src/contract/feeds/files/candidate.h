#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "contract/feeds/files/fingerprint.h"
#include "contract/feeds/files/ledger.h"
#include "core/error.h"
#include "io/input.h"

namespace cleave {

/// Where a load ended, in the text of a file that starts with what was loaded.
enum class Seam : std::uint8_t { kAtEnd, kAfterRecordEnd, kBeforeRecordEnd, kInsideRecord };

/// A loaded part that a file starts with.
struct Start : PartOf {
  Seam seam = Seam::kAtEnd;
};

/// A loaded input that starts with all of a file, as far as its marks show.
struct Longer {
  /// The marks say nothing of what the file has after the last of them.
  enum class Proof : std::uint8_t { kNone, kLikely, kFull };

  const LoadedInput* input = nullptr;
  Proof proof = Proof::kNone;
};

/// The files that did not have to be opened because a part that was loaded under another name has
/// their records, by the hash of that part.
using Elsewhere = std::multimap<std::string_view, std::shared_ptr<Input>>;

/// A file that is new or may have changed, with all that the decision needs to know of it.
struct Arrival {
  std::shared_ptr<Input> input;
  InputRecord record;                ///< Its name and version, and then its fingerprint.
  const LoadedInput* own = nullptr;  ///< What was loaded from it before.
  std::optional<Fingerprint> print;

  /// How much longer it must stay unchanged to count as finished.
  std::chrono::duration<double> quiet_in{};
  bool was_fresh = false;      ///< That was above zero when this run first saw it.
  bool is_unfinished = false;  ///< It is fresh, and it lacks its last record end or its trailer.
  std::string waits_for;       ///< Not empty if it is left for a later run.
  std::optional<Error> fault;  ///< It cannot be read.

  // These two are only found out if it has changed, overlaps or is unfinished.
  bool is_log = false;
  bool has_whole_record = true;

  std::string same_as;  ///< The hash of its own last load, if its content is still that.
  std::vector<Start> starts;
  std::vector<Longer> longer;
  const Arrival* original = nullptr;  ///< Another arrival that starts with all of it.

  [[nodiscard]] bool is_ready() const { return waits_for.empty() && !fault; }

  /// Null if it does not start with the last part of `loaded`.
  [[nodiscard]] const Start* start_from(const LoadedInput* loaded) const {
    for (const Start& start : starts) {
      if (start.input == loaded && start.is_last()) return &start;
    }
    return nullptr;
  }
};

}  // namespace cleave
