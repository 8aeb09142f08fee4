#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "contract/feeds/feed.h"
#include "contract/feeds/files/candidate.h"
#include "contract/spec/inbox_policy.h"

namespace cleave {

/// A file that has nothing to add.
struct LeftOut {
  const Arrival* file = nullptr;
  std::string within;  ///< The hash of the content that has its records.
  std::string note;    ///< Empty if it is the same file as before.
};

/// A file that replaces all rows of a loaded input.
struct Correction {
  const Arrival* file = nullptr;
  const LoadedInput* replaced = nullptr;
};

struct Decision {
  std::vector<Delivery> deliveries;
  std::vector<Correction> corrections;
  std::vector<LeftOut> left_out;
  std::vector<BadFile> questions;       ///< Files that only the user can decide on.
  std::vector<const Arrival*> waiting;  ///< Rotated logs that have no record yet.
  std::vector<std::string> notes;
};

/// What mode `append` reads of the files that are ready. It opens nothing and changes nothing.
Decision decide(std::span<const Arrival> arrivals, const TableState& state,
                const Elsewhere& elsewhere, const InboxPolicy& policy);

/// All of a file, or the rest of it after `start`.
Delivery delivery_of(const Arrival& file, const Start* start = nullptr);

}  // namespace cleave
