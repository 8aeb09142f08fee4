#include "table/model/map_zones.h"

#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "write/file_schema.h"

namespace cleave {

bool has_zoneless_times_in_map(const TableColumn& column) {
  return !replace_kind(column.type, ColumnKind::kMap, with_instants)->Equals(column.type);
}

void restore_map_zones(TableState& state, const Storage& storage, const LocateFile& path_of) {
  TableShape& shape = state.shape;
  if (state.files.empty() || std::ranges::none_of(shape.columns, has_zoneless_times_in_map)) return;
  // A load whose maps were all empty wrote them without a zone, so several loads are asked. Of each
  // the smallest file is taken, since a remote one has to be downloaded.
  std::map<std::uint64_t, const DataFile*> smallest;
  for (const DataFile& file : std::views::values(state.files)) {
    const DataFile*& known = smallest[file.run];
    if (known == nullptr || file.size < known->size) known = &file;
  }
  constexpr std::size_t kMostLoadsAsked = 16;  // The first, and the latest ones.
  while (smallest.size() > kMostLoadsAsked) smallest.erase(std::next(smallest.begin()));
  for (const DataFile* file : std::views::values(smallest)) {
    if (!storage.size_of(path_of(*file))) continue;  // It was vacuumed or lost.
    const auto schema = read_file_schema(storage.open(path_of(*file)), shape.format);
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
