// A catalog's basic statistics, from what a table's state knows of its files.
#pragma once

#include <span>
#include <string>

#include "io/metastore/metastore.h"
#include "table/model/state.h"

namespace cleave {

/// The parameter that holds a hash of the files that the statistics beside it describe. It also
/// shows that cleave has registered a partition.
inline constexpr const char* kFilesParameter = "cleave.files";

using FileSpan = std::span<const DataFile* const>;

/// Whether the statistics in `parameters` were made for just these files.
bool describes_files(const metastore::Parameters& parameters, FileSpan files);

/// How well `files` match what readers find.
enum class Coverage : std::uint8_t {
  kExact,     ///< Engines may answer queries from the figures.
  kEstimate,  ///< They may plan with them.
  kUnknown,   ///< There are other files too, so no figure is given.
};

/// Whether `files` are just those among the `names` in a folder that readers do not skip.
bool are_all_files(FileSpan files, const std::vector<std::string>& names);

/// Replaces all statistics in `parameters`, since those that others made are of earlier files.
void set_statistics(metastore::Parameters& parameters, FileSpan files, Coverage coverage);

}  // namespace cleave
