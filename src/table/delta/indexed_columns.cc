#include "table/delta/indexed_columns.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>

#include "column/letter_case.h"
#include "core/strings.h"
#include "table/delta/schema.h"
#include "table/delta/snapshot.h"

namespace cleave::delta {
namespace {

constexpr std::string_view kNamesProperty = "delta.dataSkippingStatsColumns";
constexpr std::string_view kCountProperty = "delta.dataSkippingNumIndexedCols";

struct ListedColumn {
  std::string written;
  ColumnPath path;  // Caseless.
};

// As in "id, address.city, `a.b`".
std::vector<ListedColumn> listed_columns(std::string_view list) {
  static const RE2 step(R"(\s*(`((?:[^`]|``)*)`|[^\s.,`]+)\s*([.,]|$))");
  std::vector<ListedColumn> columns;
  std::string written;
  std::string quoted;
  std::string separator;
  for (bool goes_on = false; RE2::Consume(&list, step, &written, &quoted, &separator);
       goes_on = separator == ".") {
    ListedColumn& column = goes_on ? columns.back() : columns.emplace_back();
    column.written += goes_on ? '.' + written : written;
    RE2::GlobalReplace(&quoted, "``", "`");
    column.path.push_back(caseless(written.starts_with('`') ? quoted : written));
  }
  return columns;
}

bool can_be_indexed(const ColumnPath& path, std::shared_ptr<arrow::DataType> type) {
  for (const std::string& name : path) {
    if (type->id() != arrow::Type::STRUCT) return false;
    const auto field = std::ranges::find(type->fields(), name,
                                         [](const auto& one) { return caseless(one->name()); });
    if (field == type->fields().end()) return false;
    type = (*field)->type();
  }
  const arrow::Type::type id = type->id();
  return arrow::is_numeric(id) || arrow::is_decimal(id) || arrow::is_temporal(id) ||
         id == arrow::Type::STRING || id == arrow::Type::STRUCT;
}

}  // namespace

IndexedColumns::IndexedColumns(const Json& metadata) {
  if (const auto list = property_in(metadata, kNamesProperty)) {
    named_.emplace();
    for (ListedColumn& column : listed_columns(*list)) named_->push_back(std::move(column.path));
  }
  const std::string text = property_in(metadata, kCountProperty).value_or("");
  int count = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), count).ec == std::errc()) {
    count_ = count < 0 ? SIZE_MAX : count;
  }
}

bool IndexedColumns::includes(const ColumnPath& path, std::size_t place) const {
  if (!named_) return place < count_;
  ColumnPath names(path.size());
  std::ranges::transform(path, names.begin(), caseless);
  // To name a struct is to name all its fields.
  return std::ranges::any_of(*named_, [&](const ColumnPath& named) {
    return std::ranges::mismatch(named, names).in1 == named.end();
  });
}

void drop_lost_indexed_columns(Json& metadata) {
  const auto list = property_in(metadata, kNamesProperty);
  if (!list) return;
  const std::vector<std::string> partition_by = metadata.at("partitionColumns");
  arrow::FieldVector stored = schema_in(metadata)->fields();
  std::erase_if(stored, [&](const auto& field) {
    return std::ranges::count(partition_by, field->name()) > 0;
  });
  const std::vector<ListedColumn> listed = listed_columns(*list);
  std::vector<std::string> kept;
  for (const ListedColumn& column : listed) {
    if (can_be_indexed(column.path, arrow::struct_(stored))) kept.push_back(column.written);
  }
  if (kept.size() == listed.size()) return;
  for (const auto& [key, value] : metadata.at("configuration").items()) {
    if (equals_ignoring_case(key, kNamesProperty)) value = fmt::to_string(fmt::join(kept, ","));
  }
}

}  // namespace cleave::delta
