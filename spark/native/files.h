#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/located_file.h"
#include "native/request.h"
#include "read/splits.h"

namespace cleave::spark {

struct SourceFile {
  std::shared_ptr<Input> input;
  Pairs folders;  ///< The names and values of the `name=value` folders that it lies in.
};

/// How the driver looks for files.
struct FileSearch {
  RunSurveys run;
  unsigned parallelism = 1;
  bool may_be_empty = false;  ///< Otherwise only a local folder may be, as in Spark.
  /// For a batch of a stream: the names of its files, each with its `version_of`.
  std::optional<std::map<std::string, std::string>> batch;
};

/// Differs after a file has changed.
std::string version_of(const Input& input);

/// The files at `paths[at]`, with archives left whole. For a stream, that is without markers and
/// the temporary files of uploads.
std::vector<LocatedFile> locate_path(const std::vector<std::string>& paths, std::size_t at,
                                     const ReadSettings& settings, const FileSearch& search);

/// The files and members of archives that `paths` stand for. As in Spark, only the folders below a
/// path, or below `basePath`, count as `name=value`.
std::vector<SourceFile> find_files(const std::vector<std::string>& paths,
                                   const ReadSettings& settings, const FileSearch& search);

}  // namespace cleave::spark
