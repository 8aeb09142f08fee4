#pragma once

#include <string>
#include <string_view>

#include "table/delta/indexed_columns.h"

namespace cleave::delta {

/// The statistics of all columns of a Parquet file that cleave wrote, from its footer. They are
/// packed, since a task on a cluster may have to send them to the driver.
std::string statistics_of(const std::string& path);

/// The `stats` of an `add` action, from what `statistics_of` gave.
std::string statistics_json(std::string_view packed, const IndexedColumns& indexed);

}  // namespace cleave::delta
