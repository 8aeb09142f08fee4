#pragma once

#include <functional>
#include <memory>
#include <string>

#include "io/entry_filter.h"
#include "io/input.h"
#include "io/remote/store.h"

namespace cleave::remote {

/// A file on a server. Its name is its URL without credentials and query.
std::shared_ptr<Input> remote_input(std::shared_ptr<Store> store, Object object);

struct RemoteFile {
  std::shared_ptr<Store> store;
  Object object;
};

/// What `remote_input` made `input` of. Nothing if it is another kind of input.
std::optional<RemoteFile> remote_file_of(const Input& input);

/// The files that a URL stands for, sorted by name. If it is a folder that may hold a table's log,
/// `is_taken` is asked first, and there are none if that says yes.
Inputs find_objects(const std::string& location, const Control* control,
                    const std::function<bool()>& is_taken = {}, const EntryFilter& takes = {});

}  // namespace cleave::remote
