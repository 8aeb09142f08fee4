#pragma once

#include <span>
#include <string>
#include <vector>

#include "contract/feeds/feed.h"
#include "contract/feeds/files/inbox_file.h"
#include "contract/spec/contract.h"

namespace cleave {

/// A file that has nothing to add.
struct SkippedFile {
  const InboxFile* file = nullptr;
  std::string contained_in;  ///< The hash of the content that has its records.
};

/// A file that replaces all rows of a loaded input.
struct Correction {
  const InboxFile* file = nullptr;
  const LoadedInput* replaced = nullptr;
};

struct Decision {
  std::vector<Delivery> deliveries;
  std::vector<Correction> corrections;
  std::vector<SkippedFile> skipped;
  std::vector<BadFile> questions;  ///< Files that only the user can decide on.
  std::vector<std::string> notes;  ///< On files that are read in part.
  std::vector<std::string> skip_notes;
  std::vector<std::string> wait_notes;  ///< On rotated logs that have no record yet.
};

/// Decides what mode `append` reads of the files that are ready. It does no I/O.
Decision decide(std::span<const InboxFile> candidates, const TableState& state,
                const KnownCopies& copies, const InboxPolicy& policy);

/// All of a file, or the rest of it after `prefix`.
Delivery delivery_of(const InboxFile& file, const LoadedPrefix* prefix = nullptr);

}  // namespace cleave
