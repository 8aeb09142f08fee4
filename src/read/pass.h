#pragma once

#include <cstdint>
#include <vector>

#include "core/pipeline.h"
#include "core/sink.h"
#include "read/chunk_reader.h"
#include "read/plan.h"
#include "read/typing.h"

namespace cleave {

struct PassResult {
  std::vector<Evidence> evidence;
  /// The types that the pass assumed held to the end, so a sink has all rows.
  bool types_held = true;
  bool passed_a_witness = false;
  std::vector<Extent> extents;  ///< How far each source was read, and its counts.
  PipelineTimes times;
};

/// Reads all inputs once, on all threads. From the first value that the types cannot hold, and
/// throughout if `sink` is null, it only checks records and gathers evidence.
PassResult run_pass(const Plan& plan, const Typing& typing, const Witnesses& witnesses, Sink* sink);

}  // namespace cleave
