#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/control.h"
#include "io/located_file.h"
#include "read/splits.h"
#include "read/survey_format.h"

namespace cleave {

/// `locate_files` for one location. If it has very many files or folders, tasks share the search,
/// and this process neither opens nor looks up a file until it reads one.
///
/// A relative path, and a URL with a user or a query, are searched here, since tasks would find
/// something else.
std::vector<LocatedFile> locate_with_tasks(const std::string& location, bool may_be_empty,
                                           const std::function<unsigned()>& parallelism,
                                           const RunSurveys& run, const Control* control = nullptr);

/// One task of that search.
std::vector<ListedFile> list_share(const ListingShare& share, const Control* control);

}  // namespace cleave
