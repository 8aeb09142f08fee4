#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "sql/scan.h"

namespace cleave::sql {

/// The column that says which of several files a row is from, counting from 0.
inline constexpr const char* kFileIndex = "_cleave_file";

std::shared_ptr<Relation> table_relation(const arrow::Table& table);

/// Arrow IPC files of one schema, mapped into memory.
std::shared_ptr<Relation> arrow_relation(const std::vector<std::string>& paths);

/// ORC files of one schema, read stripe by stripe. `kFileIndex` is the last column.
std::shared_ptr<Relation> orc_relation(std::vector<std::string> paths);

}  // namespace cleave::sql
