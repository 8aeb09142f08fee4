#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "table/model/state.h"
#include "types/time_zone.h"

namespace parquet {
class ColumnDescriptor;
class Statistics;
}  // namespace parquet

namespace cleave::delta {

/// The `partitionValues` of a file that cleave wrote. Throws for a value that would not read back.
nlohmann::ordered_json partition_json(const std::string& path, const TableShape& shape);

/// Delta lets a writer store an instant's partition value in its own time zone, without naming it.
/// This is that zone, if a property of the table tells it.
std::optional<TimeZone> partition_zone_in(const nlohmann::ordered_json& metadata);

/// The partition of an `add` action, spelled in one way whoever wrote it. An instant without a zone
/// stays without one, unless `zone` is given.
PartitionValues partition_of(const nlohmann::ordered_json& add, const TableShape& shape,
                             const std::optional<TimeZone>& zone = std::nullopt);

/// Throws a refusal if it depends on an unknown time zone whether `theirs` is one of `ours`.
void require_distinct_partition(const PartitionValues& theirs,
                                const std::set<PartitionValues>& ours, const TableShape& shape);

/// The JSON for the least and the greatest value in the `chunks` of a column, where there is one.
std::pair<std::optional<std::string>, std::optional<std::string>> bounds_of(
    const parquet::ColumnDescriptor& column,
    const std::vector<std::shared_ptr<parquet::Statistics>>& chunks);

}  // namespace cleave::delta
