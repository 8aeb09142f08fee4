#pragma once

#include "formats/plan.h"
#include "read/chunk_reader.h"

namespace cleave {

struct Sample {
  GroupEvidence evidence;
  GroupEvidence certain;  ///< The part that comes from the starts of files.
  GuessedStarts guessed_starts;
};

/// Gathers evidence from a few places across the inputs, so that the first pass is usually the
/// only one. The result of a read does not depend on it.
Sample take_sample(const Plan& plan);

}  // namespace cleave
