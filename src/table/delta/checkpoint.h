#pragma once

#include <functional>
#include <string>

#include "table/delta/snapshot.h"

namespace cleave::delta {

/// Passes the actions in a checkpoint's Parquet file as a commit would spell them.
void read_checkpoint(std::string bytes, const std::function<void(const Json&)>& take);

/// How many commits may follow a checkpoint before the next is due.
std::uint64_t checkpoint_interval(const Snapshot& snapshot);

/// Stores a classic checkpoint of `snapshot`, and points readers to it. It leaves that to other
/// writers if the table wants the statistics in another form than JSON.
void write_checkpoint(const Snapshot& snapshot, Storage& store);

}  // namespace cleave::delta
