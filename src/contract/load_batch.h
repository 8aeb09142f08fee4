#pragma once

#include "contract/feeds/feed.h"
#include "contract/run.h"

namespace cleave {

/// Reads, checks and publishes the feed's next batch. The time limit counts from `start`. It calls
/// `watchers.end` once before it returns, and throws as `run_contract` does.
RunRecord load_batch(const Contract& contract, const RunJob& job, const RunWatchers& watchers,
                     Feed& feed, std::chrono::steady_clock::time_point start);

}  // namespace cleave
