#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "table/state.h"

namespace cleave::delta {

/// The `partitionValues` of a file that cleave wrote. Throws for a value that would not read back.
nlohmann::ordered_json partition_json(const std::string& path, const TableShape& shape);

/// The partition of an `add` action, spelled in one way whoever wrote it.
PartitionValues partition_of(const nlohmann::ordered_json& add, const TableShape& shape);

/// The `stats` of a Parquet file that cleave wrote, from its footer.
std::string statistics_of(const std::string& path);

}  // namespace cleave::delta
