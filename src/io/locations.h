#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/entry_filter.h"
#include "io/input.h"
#include "io/located_file.h"

namespace cleave {

/// Expands files, globs, folders, URLs and `-`, in the order given and then by name. A folder
/// stands for the files in and below it, except those that Hadoop hides (`_x`, `.x`). Throws if a
/// location matches nothing, unless it `may_be_empty`.
///
/// An archive stands for its members, if it is named as archives are or a location leads into it.
/// No other file is opened, so it is left to the read to notice an archive under another name.
Inputs find_inputs(std::span<const std::string> locations, const Control* control = nullptr,
                   bool may_be_empty = false);

/// The data files of the table at a location, or nothing if it holds no table.
using OpenTable = std::function<std::optional<Inputs>(const std::string& location)>;

/// As `find_inputs`, but opens no archive.
std::vector<LocatedFile> locate_files(std::span<const std::string> locations,
                                      const Control* control = nullptr, bool may_be_empty = false,
                                      const OpenTable& open_table = {},
                                      const EntryFilter& takes = {});

/// What `find_inputs` makes of the `files` that were located.
Inputs with_archives_opened(std::span<const LocatedFile> files, const Control* control);

/// The inputs of `files`, with archives left whole.
Inputs whole_files(std::span<const LocatedFile> files);

/// Throws a usage error if writing `path`, a file or a folder, would replace one of `inputs`,
/// under any name or link.
void refuse_to_replace_input(const std::string& path, const Inputs& inputs);

}  // namespace cleave
