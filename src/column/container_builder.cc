#include "column/container_builder.h"

#include <arrow/array/data.h>

namespace cleave {

void ContainerBuilder::truncate(std::size_t size) {
  ColumnBuilder::truncate(size);
  const bool has_offsets = size > 0 && reading_.type->id() != arrow::Type::STRUCT;
  for (const auto& part : parts)
    part->truncate(has_offsets ? offsets_.as<std::int32_t>()[size] : size);
}

void ContainerBuilder::convert(const Run& run) {
  if (reading_.type->id() == arrow::Type::STRUCT) return;
  auto* offsets = offsets_.reserve<std::int32_t>(size() + 1 + run.cells.count, 0, run.growth);
  offsets[0] = 0;
  for (std::size_t row = 0, at = size(); row < run.cells.count; ++row, ++at) {
    offsets[at + 1] = offsets[at] + static_cast<std::int32_t>(lengths[row]);
  }
}

void ContainerBuilder::finish_into(arrow::ArrayData& array) {
  for (const auto& part : parts) array.child_data.push_back(part->finish());
  if (reading_.type->id() == arrow::Type::STRUCT) return;
  offsets_.reserve<std::int32_t>(size() + 1, 0, 1)[0] = 0;
  array.buffers.push_back(offsets_.finish((size() + 1) * sizeof(std::int32_t)));
  if (reading_.type->id() != arrow::Type::MAP) return;
  array.child_data = {arrow::ArrayData::Make(reading_.type->field(0)->type(),
                                             array.child_data[0]->length, {nullptr},
                                             array.child_data, 0)};
}

}  // namespace cleave
