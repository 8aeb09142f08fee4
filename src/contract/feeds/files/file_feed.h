#pragma once

#include "contract/feeds/feed.h"
#include "contract/spec/contract.h"

namespace cleave {

/// The files that the contract's sources match. None of them may be among `options.outputs`.
std::unique_ptr<Feed> file_feed(const Contract& contract, const FeedOptions& options);

}  // namespace cleave
