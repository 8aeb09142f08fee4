#pragma once

#include <memory>
#include <string>
#include <vector>

#include "contract/feeds/feed.h"
#include "contract/spec/contract.h"

namespace cleave {

/// The files at `locations`, for one run. None of them may be among `outputs`, the files that the
/// run writes beside its table. The contract and `control` must outlive the feed.
std::unique_ptr<Feed> file_feed(const Contract& contract, std::vector<std::string> locations,
                                std::vector<std::string> outputs, const Control* control);

}  // namespace cleave
