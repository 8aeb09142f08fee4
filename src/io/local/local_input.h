#pragma once

#include <sys/stat.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/entry_filter.h"
#include "io/input.h"

namespace cleave {

/// The path that stands for standard input.
inline constexpr std::string_view kStandardInput = "-";

/// A file, pipe or device that a search found.
struct FoundFile {
  std::string path;
  struct stat status{};
  bool may_be_link = true;
};

/// The files that a path, glob or `-` stands for, sorted by path.
std::vector<FoundFile> find_local_files(const std::string& location, const EntryFilter& takes = {});

std::shared_ptr<Input> local_input(const FoundFile& file);

/// Null unless there is a regular file at `path`.
std::shared_ptr<Input> find_local_file(const std::string& path);

/// The first of `inputs` that is the file at `path` or lies in the folder at `path`, under any name
/// or link. Null if there is none.
const Input* find_input_within(const std::string& path, const Inputs& inputs);

}  // namespace cleave
