#pragma once

#include <arrow/type_fwd.h>

#include <memory>

namespace cleave {

/// `schema` with dictionaries and string views, at any depth, replaced by plain values. Their
/// slices share buffers, which would be stored again with every slice.
std::shared_ptr<arrow::Schema> plain_layout(const std::shared_ptr<arrow::Schema>& schema);

/// `batch` in the types of `plain`, which is the `plain_layout` of its schema.
std::shared_ptr<arrow::RecordBatch> in_plain_layout(const arrow::RecordBatch& batch,
                                                    const std::shared_ptr<arrow::Schema>& plain);

}  // namespace cleave
