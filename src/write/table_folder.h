// What marks a folder as a table's, so that other outputs stay out of it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/control.h"

namespace cleave {

/// The log of a plain table on storage that cannot swap folders.
inline constexpr std::string_view kPlainLogFolder = "_cleave/log";
inline constexpr std::string_view kDeltaLogFolder = "_delta_log";

/// Where a plain local table keeps its history.
std::filesystem::path history_folder_of(const std::filesystem::path& table);

/// Throws a usage error if `path`, a file or a URL, is a table's folder or lies in one.
void refuse_to_write_in_table(const std::string& path, const Control* control);

}  // namespace cleave
