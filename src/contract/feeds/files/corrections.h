#pragma once

#include <span>

#include "contract/feeds/files/decision.h"
#include "contract/feeds/files/listing.h"

namespace cleave {

/// Has `intake` withdraw the rows that `corrections` replace. Inputs whose rows share data files
/// with those are withdrawn and delivered again too. Throws a refusal if that cannot be done.
void add_corrections(std::span<const Correction> corrections, const Listing& listing,
                     const Options& options, const Control* control, Intake& intake);

/// The deliveries whose last record has no end, for `Intake::may_go_on`.
std::set<std::string, std::less<>> newest_open_files(std::span<const Delivery> deliveries);

}  // namespace cleave
