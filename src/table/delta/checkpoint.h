#pragma once

#include <functional>
#include <string>

#include "table/json.h"

namespace cleave::delta {

/// Passes the actions in a checkpoint's Parquet file as a commit would spell them. Tombstones are
/// left out.
void read_checkpoint(std::string bytes, const std::function<void(const Json&)>& take);

}  // namespace cleave::delta
