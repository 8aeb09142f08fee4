#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/storage/storage.h"

namespace cleave::delta {

/// The kinds of table whose versions a log decides.
enum class Layout : std::uint8_t {
  kDelta,
  /// Plain Parquet or ORC at a URL, in a new folder for each load. Its log is like Delta's but only
  /// cleave reads it; other readers learn the folders from a catalog.
  kVersioned,
};

std::string log_folder_of(Layout layout);

/// Nothing if the folder has no log. A local one with runs but no log is yet to become Delta.
std::optional<Layout> layout_in(const Storage& storage);

/// Throws the error for a file of the log or of cleave's own that cannot be made sense of.
[[noreturn]] void fail_as_unreadable(const Storage& store, std::string_view path,
                                     std::string_view why);

}  // namespace cleave::delta
