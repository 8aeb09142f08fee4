#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "column/builder.h"

namespace cleave {

/// Builds a struct, array or map. Its cells only tell which values are null: the caller fills its
/// parts, which are a struct's fields, an array's items, or a map's keys and values.
class ContainerBuilder : public ColumnBuilder {
 public:
  using ColumnBuilder::ColumnBuilder;

  void truncate(std::size_t size) override;

  std::vector<std::unique_ptr<ColumnBuilder>> parts;
  std::vector<std::uint32_t> lengths;  ///< Of each array or map in the next `append`.

 protected:
  void convert(const Run& run) override;
  void finish_into(arrow::ArrayData& array) override;

 private:
  GrowingBuffer offsets_;
};

}  // namespace cleave
