#include "table/delta/layout.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/strings.h"
#include "write/table_folder.h"

namespace cleave::delta {

std::string log_folder_of(Layout layout) {
  return layout == Layout::kDelta ? std::string(kDeltaLogFolder)
                                  : fmt::format("{}/log", kOwnFolder);
}

std::optional<Layout> layout_in(const Storage& storage) {
  const std::string delta = log_folder_of(Layout::kDelta);
  if (storage.is_local()) {
    const bool is_delta =
        path_exists(storage.at(delta)) || path_exists(storage.at(kOwnFolder) + "/runs");
    return is_delta ? std::optional(Layout::kDelta) : std::nullopt;
  }
  if (storage.size_of(fmt::format("{}/{:020}.json", log_folder_of(Layout::kVersioned), 0))) {
    return Layout::kVersioned;
  }
  // The first spares the listing of a long log.
  const bool is_delta =
      storage.size_of(delta + "/_last_checkpoint") || !storage.list(delta, "").empty();
  return is_delta ? std::optional(Layout::kDelta) : std::nullopt;
}

void fail_as_unreadable(const Storage& store, std::string_view path, std::string_view why) {
  throw Error(ErrorKind::kIo,
              fmt::format("cannot read '{}' of the Delta table '{}': {}. Restore it from a backup",
                          visible(path), visible(store.root()), visible(why, 200)),
              {.file = store.root()});
}

}  // namespace cleave::delta
