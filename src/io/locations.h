#pragma once

#include <span>
#include <string>

#include "io/input.h"

namespace cleave {

/// Expands files, globs, folders, URLs and `-`, in the order given and then by name. A folder
/// stands for the files in and below it, except those that Hadoop hides (`_x`, `.x`). Throws if a
/// location matches nothing, unless it `may_be_empty`.
Inputs find_inputs(std::span<const std::string> locations, const Control* control = nullptr,
                   bool may_be_empty = false);

/// Throws a usage error if writing `path`, a file or a folder, would replace one of `inputs`,
/// under any name or link.
void refuse_to_replace_input(const std::string& path, const Inputs& inputs);

}  // namespace cleave
