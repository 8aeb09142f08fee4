#pragma once

#include <string>

namespace cleave::partition {

/// Whether an earlier `folder_job` gave a file this name. `depth` counts the folders between the
/// job's and the file.
bool is_own_file(const std::string& name, int depth);

/// Throws a usage error that says why `folder` is not replaced.
[[noreturn]] void refuse_to_replace(const std::string& folder, const std::string& why);

}  // namespace cleave::partition
