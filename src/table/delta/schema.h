#pragma once

#include <arrow/type_fwd.h>

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "table/state.h"

namespace cleave::delta {

/// The `schemaString` of a table. Throws a usage error for a name, a type or a partition column
/// that Delta cannot hold.
std::string schema_string(const arrow::Schema& schema, std::span<const std::string> partition_by);

/// What stands in its place in the log of a versioned table, which Delta's limits do not bind.
std::string schema_string(const TableShape& shape);

/// The shape of the table that a `metaData` action describes.
TableShape shape_in(const nlohmann::ordered_json& metadata);

}  // namespace cleave::delta
