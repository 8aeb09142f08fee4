#pragma once

#include <functional>
#include <string_view>

namespace cleave {

/// Whether a search goes on to an entry that it has met in a folder. `is_known` says that the entry
/// is a file whose size came with the folder's listing, so that it costs no further call.
using EntryFilter = std::function<bool(std::string_view path, bool is_known)>;

}  // namespace cleave
