#pragma once

#include <chrono>
#include <functional>

#include "contract/kafka_feed.h"
#include "contract/run.h"

namespace cleave {

/// Runs a contract on a feed's next batch, with its time limit counted from `start`. Throws as
/// `run_contract` does.
using BatchRun = std::function<RunRecord(KafkaFeed& feed, const RunWatchers& watchers,
                                         std::chrono::steady_clock::time_point start)>;

/// Loads batches up to the topic's present ends and returns their records as one. A job that
/// follows goes on until it is cancelled or refused, and shows `watchers.end` each batch.
RunRecord run_topic(const KafkaSource& source, const RunJob& job, const RunWatchers& watchers,
                    const BatchRun& run_batch);

}  // namespace cleave
