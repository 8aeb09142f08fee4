// `instants_repair` of stored_rows.h.
#include <arrow/io/file.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "sql/quote.h"
#include "sql/stored_rows.h"
#include "types/types.h"
#include "write/file_schema.h"

namespace cleave::sql {
namespace {

// An expression for `value`, in which each timestamp that is an instant in `wanted` is one for
// DuckDB too. Empty if they all are already. `wanted` differs from `stored` only in its zones.
std::string repaired(const std::string& value, const arrow::DataType& stored,
                     const arrow::DataType& wanted) {
  if (stored.id() == arrow::Type::TIMESTAMP) {
    const bool is_int96 = static_cast<const arrow::TimestampType&>(stored).unit() == kInt96Unit;
    if (!is_instant(wanted) || (is_instant(stored) && !is_int96)) return "";
    return fmt::format("make_timestamptz(epoch_us({}))", value);
  }
  if (stored.id() == arrow::Type::STRUCT) {
    std::string changes;
    for (int at = 0; at < stored.num_fields(); ++at) {
      const std::string& name = stored.field(at)->name();
      const std::string field =
          repaired(fmt::format("struct_extract({}, {})", value, literal(name)),
                   *stored.field(at)->type(), *wanted.field(at)->type());
      if (!field.empty()) changes += fmt::format(", {} := {}", identifier(name), field);
    }
    if (changes.empty()) return "";
    return fmt::format("CASE WHEN {0} IS NOT NULL THEN struct_update({0}{1}) END", value, changes);
  }
  if (stored.id() != arrow::Type::LIST && stored.id() != arrow::Type::MAP) return "";
  const std::string item =
      repaired("cleave_item", *stored.field(0)->type(), *wanted.field(0)->type());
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
  const TypePointer wanted = with_zones_of(declared_row, arrow::struct_(schema->fields()));
  std::vector<std::string> items;
  for (int at = 0; at < schema->num_fields(); ++at) {
    const std::string column = identifier(schema->field(at)->name());
    const std::string value =
        repaired(column, *schema->field(at)->type(), *wanted->field(at)->type());
    if (!value.empty()) items.push_back(fmt::format("{} AS {}", value, column));
  }
  return items.empty() ? "" : fmt::format("REPLACE ({})", fmt::join(items, ", "));
}

}  // namespace cleave::sql
