#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/input.h"
#include "native/request.h"

namespace cleave::spark {

struct SourceFile {
  std::shared_ptr<Input> input;
  Pairs folders;  ///< The names and values of the `name=value` folders that it lies in.
};

/// The files that `paths` and `pathGlobFilter` stand for. As in Spark, a local folder may be empty,
/// and only the folders below a path, or below `basePath`, count as `name=value`.
std::vector<SourceFile> find_files(const std::vector<std::string>& paths,
                                   const ReadSettings& settings);

}  // namespace cleave::spark
