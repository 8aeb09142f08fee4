#include "table/model/map_zones.h"

#include <arrow/type.h>

#include <algorithm>
#include <ranges>

#include "write/file_schema.h"

namespace cleave {

bool has_zoneless_times_in_map(const TableColumn& column) {
  return !replace_kind(column.type, ColumnKind::kMap, with_instants)->Equals(column.type);
}

void restore_map_zones(TableState& state, const Storage& storage, const LocateFile& path_of) {
  TableShape& shape = state.shape;
  if (state.files.empty() || std::ranges::none_of(shape.columns, has_zoneless_times_in_map)) return;
  // A load whose maps were all empty wrote them without a zone, so both the first load and the last
  // are read. Each is read by its smallest file, since a remote one has to be downloaded.
  for (const std::int64_t order : {1, -1}) {
    const DataFile file = std::ranges::min(std::views::values(state.files), {}, [&](auto& one) {
      return std::pair(order * static_cast<std::int64_t>(one.run), one.size);
    });
    if (!storage.size_of(path_of(file))) continue;  // It was vacuumed or lost.
    const auto schema = read_file_schema(storage.open(path_of(file)), shape.format);
    int place = 0;  // By position, since ORC for old readers has its names in lower case.
    for (TableColumn& column : shape.columns) {
      if (!schema || place == schema->num_fields()) break;
      if (std::ranges::count(shape.partition_by, column.name) > 0) continue;
      const TypePointer& stored = schema->field(place++)->type();
      if (has_zoneless_times_in_map(column)) column.type = with_zones_of(stored, column.type);
    }
    if (std::ranges::none_of(shape.columns, has_zoneless_times_in_map)) return;
  }
}

}  // namespace cleave
