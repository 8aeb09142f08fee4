#pragma once

#include <span>

#include "contract/feeds/files/decision.h"
#include "contract/feeds/files/listing.h"

namespace cleave {

/// Makes `batch` remove the rows that `corrections` replace. Inputs whose rows share data files
/// with those are removed too, and loaded again. Throws a refusal if that cannot be done.
void add_corrections(std::span<const Correction> corrections, const Listing& listing,
                     const Options& options, const Control* control, FeedBatch& batch);

/// The newest deliveries whose last record has no end, for `FeedBatch::open_ended`.
std::set<std::string, std::less<>> newest_open_files(std::span<const Delivery> deliveries);

}  // namespace cleave
