#pragma once

#include "io/storage/storage.h"
#include "table/model/state.h"

namespace cleave {

bool has_zoneless_times_in_map(const TableColumn& column);

/// Release 0.1.0 recorded every timestamp within a map as zoneless. If a plain table's shape has
/// such a one, this corrects it from the table's files, which are in `storage` at `path_of`.
void restore_map_zones(TableState& state, const Storage& storage, const LocateFile& path_of);

}  // namespace cleave
