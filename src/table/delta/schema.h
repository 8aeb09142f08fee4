#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "table/model/state.h"

namespace cleave::delta {

/// The `schemaString` of a table. Throws a usage error for a name, a type or a partition column
/// that Delta cannot hold.
std::string schema_string(const arrow::Schema& schema, std::span<const std::string> partition_by);

/// What stands in its place in the log of a versioned table, which Delta's limits do not bind.
std::string schema_string(const TableShape& shape);

/// Whether such a schema says that its zoneless times in maps really have no zone.
bool records_map_zones(const Json& metadata);

/// Spark gives the type `void` to a column or field that it saw only as null. No file stores it, so
/// a load neither has it nor needs it.
enum class Voids : std::uint8_t { kLeftOut, kKept };

/// These four take `metaData` actions. This one gives the `schemaString` as JSON.
nlohmann::ordered_json parsed_schema(const nlohmann::ordered_json& metadata);

/// All fields take null. Throws a usage error for a type that cleave does not know.
std::shared_ptr<arrow::Schema> schema_in(const nlohmann::ordered_json& metadata,
                                         Voids voids = Voids::kLeftOut);

/// Whether they agree in partitioning, and in all that they declare about each column.
bool have_same_columns(const nlohmann::ordered_json& one, const nlohmann::ordered_json& other);

TableShape shape_in(const nlohmann::ordered_json& metadata);

}  // namespace cleave::delta
