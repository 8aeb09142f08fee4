#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/input.h"

namespace cleave {

/// As `find_inputs` of io/input.h, but `control` can end the wait for a server.
Inputs find_inputs(std::span<const std::string> locations, const Control* control);

bool is_glob(std::string_view text);

/// Whether a folder that is read whole leaves out what has this name.
bool is_hidden(std::string_view name);

/// For one name, without slashes. No wildcard matches a leading dot.
bool matches_glob(const std::string& glob, const std::string& name);

}  // namespace cleave
