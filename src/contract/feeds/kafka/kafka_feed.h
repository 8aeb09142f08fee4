#pragma once

#include "contract/feeds/feed.h"
#include "contract/spec/contract.h"

namespace cleave {

bool reads_topic(const Contract& contract);

/// Takes from a topic, a batch at a time, the messages that a table does not hold yet. Each
/// partition is an input in the table's ledger, whose `begin` and `end` are offsets. The feed
/// throws an I/O error if messages that the table should get are lost.
std::unique_ptr<Feed> kafka_feed(Contract& contract, const FeedOptions& options);

}  // namespace cleave
