#pragma once

#include "contract/feeds/files/file_feed.h"
#include "contract/feeds/kafka/kafka_feed.h"

namespace cleave {

/// The feed for the contract's sources, which may adapt `contract.reading` to its records. The
/// contract must outlive it.
inline std::unique_ptr<Feed> open_feed(Contract& contract, const FeedOptions& options) {
  return reads_topic(contract) ? kafka_feed(contract, options) : file_feed(contract, options);
}

}  // namespace cleave
