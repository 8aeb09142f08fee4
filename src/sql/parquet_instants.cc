#include "sql/parquet_instants.h"

#include <arrow/io/file.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "core/strings.h"
#include "sql/quote.h"
#include "types/types.h"
#include "write/file_schema.h"

namespace cleave::sql {
namespace {

// The counterpart in `declared` of the part of `stored` at `index`, or null.
TypePointer declared_part(const arrow::DataType& stored, int index, const TypePointer& declared) {
  if (!declared || declared->id() != stored.id()) return nullptr;
  if (stored.id() != arrow::Type::STRUCT) return declared->field(index)->type();
  const std::string& name = stored.field(index)->name();
  const auto& fields = static_cast<const arrow::StructType&>(*declared);
  if (const auto same = fields.GetFieldByName(name)) return same->type();
  for (const auto& field : fields.fields()) {
    if (equals_ignoring_case(field->name(), name)) return field->type();
  }
  return nullptr;
}

// An expression for `value` with its instants repaired, or nothing if it has none to repair.
std::string repaired(const std::string& value, const arrow::DataType& stored,
                     const TypePointer& declared) {
  if (stored.id() == arrow::Type::TIMESTAMP) {
    const bool is_int96 = static_cast<const arrow::TimestampType&>(stored).unit() == kInt96Unit;
    const bool means_instant = declared ? is_instant(*declared) : is_int96;
    if (!means_instant || (is_instant(stored) && !is_int96)) return "";
    return fmt::format("make_timestamptz(epoch_us({}))", value);
  }
  if (stored.id() == arrow::Type::STRUCT) {
    std::string changes;
    for (int at = 0; at < stored.num_fields(); ++at) {
      const std::string& name = stored.field(at)->name();
      const std::string field =
          repaired(fmt::format("struct_extract({}, {})", value, literal(name)),
                   *stored.field(at)->type(), declared_part(stored, at, declared));
      if (!field.empty()) changes += fmt::format(", {} := {}", identifier(name), field);
    }
    if (changes.empty()) return "";
    return fmt::format("CASE WHEN {0} IS NOT NULL THEN struct_update({0}{1}) END", value, changes);
  }
  if (stored.id() != arrow::Type::LIST && stored.id() != arrow::Type::MAP) return "";
  const std::string item =
      repaired("cleave_item", *stored.field(0)->type(), declared_part(stored, 0, declared));
  if (item.empty()) return "";
  const auto each_of = [&](const std::string& list) {
    return fmt::format("list_transform({}, lambda cleave_item: {})", list, item);
  };
  if (stored.id() == arrow::Type::LIST) return each_of(value);
  return fmt::format("map_from_entries({})", each_of(fmt::format("map_entries({})", value)));
}

}  // namespace

std::string instants_repair(const std::string& path, const arrow::Schema* declared) {
  const TypePointer declared_row =
      declared != nullptr ? arrow::struct_(declared->fields()) : nullptr;
  if (declared_row && !holds_kind(*declared_row, ColumnKind::kInstant)) return "";
  const auto file = arrow::io::ReadableFile::Open(path);
  const auto schema = file.ok() ? read_file_schema(*file, "parquet") : nullptr;
  if (!schema) return "";  // DuckDB will say what is wrong with the file.
  const arrow::StructType row(schema->fields());
  std::vector<std::string> items;
  for (int at = 0; at < row.num_fields(); ++at) {
    const std::string column = identifier(row.field(at)->name());
    const std::string value =
        repaired(column, *row.field(at)->type(), declared_part(row, at, declared_row));
    if (!value.empty()) items.push_back(fmt::format("{} AS {}", value, column));
  }
  return items.empty() ? "" : fmt::format("REPLACE ({})", fmt::join(items, ", "));
}

}  // namespace cleave::sql
