// Hive's column types, which are also all that ORC has.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>

namespace cleave::columnar {

/// `type`, in which each part that Hive lacks, such as uint32 or a dictionary, has given way to one
/// that holds the same values. Null if none does.
std::shared_ptr<arrow::DataType> in_hive_types(const std::shared_ptr<arrow::DataType>& type);

/// Gives `array` the type that `in_hive_types` found for its own.
void convert_to(const std::shared_ptr<arrow::DataType>& type,
                std::shared_ptr<arrow::ArrayData>& array);

}  // namespace cleave::columnar
