#include "table/hive/hive_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "types/widening.h"
#include "write/old_readers.h"

namespace cleave {
namespace {

bool is_partition(const TableShape& shape, const TableColumn& column) {
  return std::ranges::count(shape.partition_by, column.name) > 0;
}

// In a Hive table, Parquet's zoneless timestamps would be shifted by the reader's offset from UTC.
// Hive also refuses `,` and `:` in a column's name, and any punctuation in a struct's field names.
bool needs_spark_table(const HiveTable& table) {
  const TableShape& shape = table.shape;
  const bool may_be_shifted = shape.format == "parquet" && !table.is_for_old_readers;
  return std::ranges::any_of(shape.columns, [&](const TableColumn& column) {
    bool has_odd_field = false;
    hive_type(column, column.type, [&](const std::string& name) {
      has_odd_field |= !is_hive_field_name(name);
      return std::string();
    });
    return has_odd_field || column.name.find_first_of(",:") != std::string::npos ||
           (may_be_shifted && !is_partition(shape, column) &&
            holds_kind(*column.type, ColumnKind::kTimestamp));
  });
}

}  // namespace

std::string hive_type(const TableColumn& column, const TypePointer& type,
                      const FieldSpeller& spell_field) {
  if (auto name = find_type_name(TypeSystem::kHive, *type, spell_field)) return std::move(*name);
  throw Error(ErrorKind::kUsage,
              fmt::format("a catalog has no type for '{}', which is {}; cast it in `derive`",
                          visible(column.name), visible(column.stored_type())));
}

bool HiveTable::is_hive_table() const { return is_for_hive && !needs_spark_table(*this); }

std::vector<TableColumn> HiveTable::catalog_columns() const {
  std::vector<TableColumn> all;
  for (const TableColumn& column : shape.columns) {
    if (!is_partition(shape, column)) all.push_back(column);
  }
  for (const std::string& name : shape.partition_by)
    all.push_back(*std::ranges::find(shape.columns, name, &TableColumn::name));
  if (is_hive_table() || shape.format == "orc") {  // These have one type of timestamp.
    for (TableColumn& column : all) column.type = with_instants(column.type);
  }
  return all;
}

bool HiveTable::has_grown_from(const HiveTable& earlier) const {
  const std::vector<TableColumn> old = earlier.catalog_columns();
  const std::vector<TableColumn> now = catalog_columns();
  const auto keys = std::ssize(shape.partition_by);
  const auto has_grown = [](const TableColumn& from, const TableColumn& to) {
    return from.name == to.name && can_widen(*from.type, *to.type);
  };
  return earlier.shape.format == shape.format && earlier.shape.partition_by == shape.partition_by &&
         earlier.is_hive_table() == is_hive_table() && old.size() <= now.size() &&
         std::equal(old.begin(), old.end() - keys, now.begin(), has_grown) &&
         std::equal(old.end() - keys, old.end(), now.end() - keys);
}

}  // namespace cleave
