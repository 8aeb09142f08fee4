#pragma once

#include <set>
#include <string>

#include "table/delta/snapshot.h"

namespace cleave::delta {

/// These throw a usage error that names each version or feature that is in the way.
void require_readable(const Snapshot& snapshot, const std::string& table);
void require_writable(const Snapshot& snapshot, const std::string& table);
[[noreturn]] void refuse_features(const std::set<std::string>& features, const std::string& table);

/// `present`, which is empty for a new table, raised as far as the columns of `metadata` need.
Json protocol_for(const Json& metadata, const Json& present);

}  // namespace cleave::delta
