#pragma once

#include <string>
#include <vector>

#include "column/evidence.h"
#include "formats/outline.h"

/// From an outline to columns.
namespace cleave::json {

struct Field {
  std::string name;
  const Outline* outline = nullptr;  ///< Null for a log's own columns, which come first.
};

/// The fields of records with this outline, with names that differ and are not empty.
std::vector<Field> fields_of(const Outline& records, bool is_log);

/// Tells `column` what its values are, and gives it a part for each key or item in them.
void describe_column(const Outline& outline, bool is_log, ColumnSpec& column);

/// Gives a column that is declared a struct, array or map its parts.
void describe_declared_parts(ColumnSpec& column);

}  // namespace cleave::json
