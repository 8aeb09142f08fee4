// Finds what to read at locations that may be published tables.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/located_file.h"

namespace cleave {

using SearchLocation = std::function<std::vector<LocatedFile>(const std::string&)>;

/// As `locate_files` and `find_inputs`, but a table stands for the data files of its current
/// version. Each input gets its `Origin`. `search` finds the files of a lone location that is no
/// table.
std::vector<LocatedFile> locate_files_and_tables(std::span<const std::string> locations,
                                                 const Control* control = nullptr,
                                                 const SearchLocation& search = {});
Inputs find_inputs_and_tables(std::span<const std::string> locations,
                              const Control* control = nullptr);

}  // namespace cleave
