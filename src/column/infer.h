#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.h"

namespace cleave {

/// The coarse kind of one value, however it is spelled.
enum class ValueKind : std::uint8_t { kNull, kBoolean, kNumber, kTime, kText };

/// The kind of `text`, judged alone. Blank text and `NULL`, `NA`, `\N` are `kNull`.
ValueKind kind_of(std::string_view text);

/// A column's inferred type. If it stays text and an option would change that, a sentence says so.
struct InferredType {
  std::shared_ptr<arrow::DataType> type;
  std::string note;
};

/// Infers the types of one table's columns together, since one column can settle another's date
/// order or decimal mark. `columns` holds each column's values, without the nulls. Set
/// `options.in.delimiter`, which tells which decimal mark is the likelier.
std::vector<InferredType> infer_types(std::span<const std::string> names,
                                      std::span<const std::vector<std::string>> columns,
                                      const Options& options);

}  // namespace cleave
