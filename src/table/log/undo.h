#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "table/log/view.h"

namespace cleave::delta {

/// Makes `entry` take back what cleave's runs did since the table was last at `version`, and
/// nothing else. Throws a refusal if another writer has built on any of it.
void plan_rollback(const View& view, std::uint64_t version, Entry& entry);

/// The files that cleave took out of the table or never committed, except for those that the `keep`
/// versions before the current one need.
std::set<std::string> needless_files(const View& view, std::uint64_t keep);

}  // namespace cleave::delta
