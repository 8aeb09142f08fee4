// Makes the folders that readers list agree with the log.
//
// A file that must not be seen yet, or any more, lies aside. A run uploads its files there,
// commits, and then moves them. If it dies on the way, the next run finishes the moves before it
// plans.
#pragma once

#include <cstdint>
#include <string>

#include "table/log/view.h"

namespace cleave::versioned {

/// Where the data file `path` lies while readers must not see it.
std::string aside_path(const std::string& path);

/// Whether all the moves of a committed run have been made.
bool has_placed_files(const RunFiles& files, std::uint64_t run);

/// Makes the moves that remain. Any number of processes may do so at once.
void place_last_change(const commit_log::Log& log);

}  // namespace cleave::versioned
