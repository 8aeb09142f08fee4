#pragma once

#include <span>
#include <string>
#include <vector>

#include "contract/feeds/feed.h"
#include "contract/feeds/files/listing.h"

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

// corrections.cc

/// Makes `batch` remove the rows that `corrections` replace. Inputs whose rows share data files
/// with those are removed too, and loaded again. Throws a refusal if that cannot be done.
void add_corrections(std::span<const Correction> corrections, const Listing& listing,
                     const Control* control, FeedBatch& batch);

/// The newest deliveries whose last record has no end, for `FeedBatch::open_ended`.
std::set<std::string, std::less<>> newest_open_files(std::span<const Delivery> deliveries);

/// Also replaces the rows that `--corrected` has loaded for the inputs that `batch` reads again.
/// The sender may have corrected the same records.
void withdraw_corrected_rejects(const TableState& state, FeedBatch& batch);

}  // namespace cleave
