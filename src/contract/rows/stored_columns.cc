#include "contract/rows/stored_columns.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "contract/rows/fixed_columns.h"
#include "core/strings.h"
#include "formats/format.h"
#include "formats/log/grammar.h"
#include "sql/provenance.h"
#include "sql/spark/translate.h"

namespace cleave {

StoredColumns::StoredColumns(const Contract& contract, const arrow::Schema& checked) {
  for (int at = 0; at < checked.num_fields(); ++at) {
    if (!contract.drops(checked.field(at)->name())) places_.push_back(at);
  }
  const Setting& drop = contract.settings["drop"];
  if (drop.children.empty() || std::ssize(places_) > sql::kProvenanceColumns) return;
  // Before the read this is no mistake if the feed may have more columns than are declared.
  throw sql::spark::UnknownColumn(fmt::format("{}: this leaves the table no column", drop.origin()),
                                  {.file = drop.source, .line = drop.line});
}

void StoredColumns::fit_to_table(const Contract& contract, const arrow::Schema& checked) {
  fixed_.clear();
  // The table's data columns come first, then new ones, those of partitions and the provenance.
  std::map<int, std::pair<int, std::size_t>> ranks;
  for (const int place : places_)
    ranks[place] = {place < checked.num_fields() - sql::kProvenanceColumns ? 1 : 3, place};
  for (const FixedColumn& fixed : contract.fixed_columns) {
    const std::string& name = fixed.column.name;
    if (is_provenance_column(name) && contract.plan.options.provenance) continue;
    const int place = find_field(checked.fields(), name);
    if (!ranks.contains(place) || is_provenance_column(name)) {
      throw Error(ErrorKind::kRefused,
                  fmt::format("the load lacks the table's column '{}'. If that is to stay empty, "
                              "derive it as CAST(NULL AS STRING), or with its own type",
                              visible(name)));
    }
    require_castable(*checked.field(place)->type(), fixed);
    const bool is_partition = std::ranges::count(contract.plan.options.partition_by, name) > 0;
    ranks[place] = {is_partition ? 2 : 0, fixed_.size()};
    fixed_[place] = fixed;
  }
  std::ranges::sort(places_, {}, [&](int place) { return ranks[place]; });
}

std::shared_ptr<arrow::Schema> StoredColumns::of(const arrow::Schema& checked) const {
  arrow::FieldVector fields;
  for (const int place : places_) {
    const auto fixed = fixed_.find(place);
    fields.push_back(fixed == fixed_.end()
                         ? checked.field(place)
                         : arrow::field(fixed->second.column.name, fixed->second.column.type));
  }
  return arrow::schema(std::move(fields), checked.metadata());
}

std::shared_ptr<arrow::RecordBatch> StoredColumns::of(
    const std::shared_ptr<arrow::RecordBatch>& checked, std::optional<Error>& refusal) const {
  if (fixed_.empty() && std::ssize(places_) == checked->num_columns()) return checked;
  arrow::ArrayVector columns;
  for (const int place : places_) {
    std::shared_ptr<arrow::Array>& values = columns.emplace_back(checked->column(place));
    const auto fixed = fixed_.find(place);
    if (fixed == fixed_.end()) continue;
    const FittedValues fitted = fit_values(values, fixed->second);
    values = fitted.values;
    if (!fitted.misfit || refusal) continue;
    Place where = sql::place_of(*checked, *fitted.misfit);
    where.column = fixed->second.column.name;
    refusal.emplace(ErrorKind::kRefused,
                    fmt::format("{}, line {}: the value of '{}' does not fit the table's {}. "
                                "Correct or filter such rows, or widen the column in Hive",
                                visible(where.file), where.line, visible(where.column),
                                declaration_of(fixed->second)),
                    where);
  }
  return arrow::RecordBatch::Make(of(*checked->schema()), checked->num_rows(), std::move(columns));
}

std::vector<std::string> with_dropped_columns(const Contract& contract,
                                              std::vector<std::string> names) {
  if (names.empty()) return names;
  const auto is_absent = [&](std::string_view name) {
    return contract.drops(name) && std::ranges::count(names, name) == 0;
  };
  // A log is known by its first columns, so those go back to their own places.
  std::size_t place = 0;
  for (const std::string_view name : kLogColumns) {
    if (is_absent(name)) names.emplace(names.begin() + static_cast<std::ptrdiff_t>(place), name);
    if (place == names.size() || names[place] != name) break;
    ++place;
  }
  for (const Setting& name : contract.settings["drop"].children) {
    if (!is_absent(name.text) || contract.computes(name.text)) continue;
    // The feed's own columns all stand before `extra`.
    const std::size_t at = name.text == kExtraColumn ? names.size() : place;
    names.insert(names.begin() + static_cast<std::ptrdiff_t>(at), name.text);
  }
  return names;
}

void add_dropped_keys(const Contract& contract, Layout& layout) {
  if (contract.table_columns.empty() || !layout.format || !layout.format->has_keys) return;
  for (const Setting& name : contract.settings["drop"].children) {
    if (contract.computes(name.text) || name.text == kExtraColumn) continue;
    if (std::ranges::count(layout.names, name.text) == 0) layout.names.push_back(name.text);
  }
}

}  // namespace cleave
