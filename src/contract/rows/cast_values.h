#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "column/reading.h"
#include "read/spellings.h"

namespace cleave {

/// JSON text for each row, which is empty where the row has nothing to tell. There may be no
/// texts at all if no row has.
using JsonTexts = std::vector<std::string>;

struct FittedValues {
  std::shared_ptr<arrow::Array> values;
  /// What `values` lacks: a value that would have lost by the type, a struct's other fields, or the
  /// whole of an array if one of its items lacks anything.
  JsonTexts rest;
};

/// Gives `values` another type, row by row. Text is read by `settings` and `hints`.
FittedValues fit_values(const std::shared_ptr<arrow::Array>& values,
                        const std::shared_ptr<arrow::DataType>& type,
                        const std::shared_ptr<const ValueSettings>& settings,
                        const TextHints& hints = {});

/// Leaves out null values, and the null fields of structs.
JsonTexts json_texts(const arrow::Array& values);

/// Adds a member to `object`, which is a JSON object or empty.
void add_json_member(std::string& object, std::string_view key, std::string_view json);
void add_json_members(JsonTexts& objects, std::string_view key, const JsonTexts& values);

}  // namespace cleave
