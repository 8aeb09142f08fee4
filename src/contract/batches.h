#pragma once

#include <chrono>
#include <functional>

#include "contract/feeds/feed.h"
#include "contract/run.h"

namespace cleave {

/// Runs a contract on its feed's next batch, with its time limit counted from `start`. Throws as
/// `run_contract` does.
using BatchRun = std::function<RunRecord(const RunWatchers& watchers,
                                         std::chrono::steady_clock::time_point start)>;

/// Loads batches for as long as the feed has more, and returns their records as one.
RunRecord catch_up(const Feed& feed, const RunWatchers& watchers, const BatchRun& run_batch);

/// Looks for a batch at each `interval` until it is cancelled or refused, and shows `watchers.end`
/// each one.
RunRecord follow(const Feed& feed, std::chrono::duration<double> interval, const Control& control,
                 const RunWatchers& watchers, const BatchRun& run_batch);

}  // namespace cleave
