#include "table/model/map_zones.h"

#include <arrow/type.h>

#include <algorithm>
#include <ranges>

#include "write/file_schema.h"

namespace cleave {
namespace {

bool has_zoneless_times_in_map(const arrow::DataType& type) {
  if (type.id() == arrow::Type::MAP) return holds_kind(type, ColumnKind::kTimestamp);
  return std::ranges::any_of(
      type.fields(), [](const auto& field) { return has_zoneless_times_in_map(*field->type()); });
}

}  // namespace

void restore_map_zones(TableState& state, const Storage& storage, const LocateFile& path_of) {
  const auto is_doubtful = [](const TableColumn& column) {
    return has_zoneless_times_in_map(*column.type);
  };
  TableShape& shape = state.shape;
  if (state.files.empty() || std::ranges::none_of(shape.columns, is_doubtful)) return;
  // A load whose maps were all empty wrote them without a zone, so two loads are asked: the first
  // and the last. Of each the smallest file is taken, since a remote one has to be downloaded.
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
      if (is_doubtful(column)) column.type = with_zones_of(stored, column.type);
    }
    if (std::ranges::none_of(shape.columns, is_doubtful)) return;
  }
}

}  // namespace cleave
