// Which files of an inbox are inputs, going by their names alone.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/setting.h"
#include "io/input.h"

namespace cleave {

/// The files at `locations`, without sidecars, markers and the temporary files of uploads. An
/// ending such as `.tmp` is kept if a location itself has it. Throws if a location matches nothing.
Inputs list_inbox(const Setting& settings, const std::vector<std::string>& locations,
                  const Control* control);

/// The same, but throws if that leaves no file.
Inputs list_finished(const Setting& settings, const std::vector<std::string>& locations,
                     const Control* control);

/// The marker that says that `input` is finished, or null if it is not there yet.
std::shared_ptr<Input> find_marker(const Input& input, const std::string& marker,
                                   const Control* control);

/// `a.csv` for `a.csv.gz`. Any other name stays as it is.
std::string_view without_compression(std::string_view name);

/// Whether the names differ, but only in a compression ending.
bool are_one_file(std::string_view name, std::string_view other);

}  // namespace cleave
