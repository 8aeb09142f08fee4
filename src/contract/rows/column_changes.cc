#include "contract/rows/column_changes.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "core/strings.h"
#include "formats/log/grammar.h"
#include "formats/name_index.h"
#include "io/url.h"
#include "read/expected_types.h"
#include "read/template_column.h"
#include "types/widening.h"

namespace cleave {
namespace {

constexpr std::string_view kAdviceOnNewColumns =
    "`extra_columns: keep` adds new columns to the table, and `extra_columns: gather` stores them "
    "as JSON in one column";
constexpr std::string_view kAdviceOnInferredTypes =
    "If a value is wrong, have it corrected, or name it in `format.null` if it stands for no "
    "value. To widen a column, declare its type in `schema`, and set `extra_columns: keep` unless "
    "that lists all columns";
constexpr std::string_view kAdviceOnDefaultType =
    "A column of `schema` without a `type` is a string. Give it the table's type, or `type: "
    "string` to turn the table's values into text";
constexpr std::string_view kAdviceOnDerivedTypes =
    "To change the type of a derived column, declare the columns that it reads in `schema`";
constexpr std::string_view kAdviceOnDerivedText =
    "Cast the derived column to the table's type, or write `CAST(... AS STRING)` to turn the "
    "table's values into text";
constexpr std::string_view kAdviceOnTakenTypes =
    "If a value in the lookup is wrong, have it corrected. To widen a taken column, declare its "
    "type in the lookup's `format.schema`";

const TableColumn* find_stored(const Contract& contract, const std::string& name) {
  const auto found = std::ranges::find(contract.table_columns, name, &TableColumn::name);
  return found == contract.table_columns.end() ? nullptr : &*found;
}

// Null unless `schema` or `format.schema` lists the column.
TypePointer declared_type(const Contract& contract, const std::string& name) {
  const auto rules = std::ranges::find(contract.columns, name, &ColumnRules::name);
  if (rules != contract.columns.end()) return rules->type;
  for (const DeclaredColumn& column : parse_schema(contract.reading.schema)) {
    if (equals_ignoring_case(column.name, name)) return column.type;
  }
  return nullptr;
}

bool has_default_type(const Contract& contract, const std::string& name) {
  return std::ranges::any_of(contract.settings["schema"].children, [&](const Setting& entry) {
    return entry["name"].text == name && !entry["type"];
  });
}

// Whether the values of a load have no say in the type of a derived column. They have one if it
// reads an inferred column that the table does not store as it was read.
bool has_fixed_type(const Contract& contract, const RowPlan& plan, const std::string& name) {
  return std::ranges::all_of(plan.evaluator.reads_of({name}).sources, [&](const std::string& read) {
    return is_provenance_column(read) || declared_type(contract, read) ||
           (plan.stored_schema()->GetFieldIndex(read) >= 0 && !contract.settings["derive"][read]);
  });
}

bool is_cast(const Contract& contract, const std::string& name) {
  static const RE2 cast(R"((?is)\s*(?:try_)?cast\s*\(.*\)\s*)");
  const auto& derive = contract.program.derive;
  const auto derived = std::ranges::find(derive, name, &sql::Expression::name);
  return derived != derive.end() && RE2::FullMatch(derived->text, cast);
}

bool reads_widened_column(const Contract& contract, const RowPlan& plan, const std::string& name) {
  return std::ranges::any_of(plan.evaluator.reads_of({name}).sources, [&](const std::string& read) {
    const TableColumn* stored = find_stored(contract, read);
    const auto field = plan.evaluator.input_schema()->GetFieldByName(read);
    return stored != nullptr && field && is_wider_number(stored->type, field->type()) &&
           !stored->type->Equals(field->type()) && !contract.computes(read);
  });
}

bool may_add(const Contract& contract, const arrow::Schema& input, const std::string& name) {
  const bool is_inferred = input.GetFieldIndex(name) >= 0 && !is_provenance_column(name) &&
                           !is_template(contract, name) && !contract.computes(name) &&
                           !declared_type(contract, name);
  return !is_inferred || keeps_new_columns(contract) || gathers(contract, {}) ||
         NameIndex(contract.reading.columns).find(name);
}

// The lookup that gives a column, unless `derive` then replaces that. Otherwise null.
const Lookup* lookup_of(const Contract& contract, const std::string& name) {
  if (contract.settings["derive"][name]) return nullptr;
  for (const Lookup& lookup : contract.lookups) {
    if (std::ranges::count(lookup.our_taken, name) > 0) return &lookup;
  }
  return nullptr;
}

bool declares_taken(const Lookup& lookup, const std::string& name) {
  if (lookup.reading.all_text || scheme_of(lookup.location) == "mysql") return true;
  const auto place = std::ranges::find(lookup.our_taken, name) - lookup.our_taken.begin();
  return std::ranges::any_of(parse_schema(lookup.reading.schema), [&](const auto& column) {
    return equals_ignoring_case(column.name, lookup.their_taken[place]);
  });
}

// Empty if the contract asks for the new type.
std::string_view advice_on_new_type(const Contract& contract, const RowPlan& plan,
                                    const TableColumn& stored, const TypePointer& type) {
  const std::string& name = stored.name;
  if (const Lookup* lookup = lookup_of(contract, name)) {
    return declares_taken(*lookup, name) ? "" : kAdviceOnTakenTypes;
  }
  if (contract.computes(name)) {
    if (!has_fixed_type(contract, plan, name)) return kAdviceOnDerivedTypes;
    const bool becomes_text = type->id() == arrow::Type::STRING;
    return becomes_text && !is_cast(contract, name) ? kAdviceOnDerivedText : "";
  }
  if (declared_type(contract, name)) {
    return has_default_type(contract, name) ? kAdviceOnDefaultType : "";
  }
  const TableColumn allowed{name, next_inferred_type(contract, stored.type, type)};
  return allowed.type->Equals(type) ? "" : kAdviceOnInferredTypes;
}

// With `keep`, a file of another feed, or one that has lost its header, would otherwise load.
void require_shared_column(const Contract& contract, const arrow::Schema& input) {
  const auto is_read = [&](const std::string& name) { return input.GetFieldIndex(name) >= 0; };
  if (std::ranges::any_of(stored_names(contract), is_read)) return;
  throw Error(ErrorKind::kRefused,
              fmt::format("the load has none of the table's columns; its first is '{}'. Check that "
                          "it belongs to this feed, and has the usual header and delimiter",
                          visible(input.field(0)->name(), 60)));
}

}  // namespace

bool is_template(const Contract& contract, const std::string& name) {
  return !contract.reading.templates.empty() && name == kTemplateColumn;
}

std::vector<std::string> stored_names(const Contract& contract) {
  std::vector<std::string> names;
  for (const TableColumn& column : contract.table_columns) {
    if (!is_provenance_column(column.name)) names.push_back(column.name);
  }
  return with_dropped_columns(contract, std::move(names));
}

bool keeps_new_columns(const Contract& contract) {
  return contract.settings["extra_columns"].text == "keep";
}

// A log gathers by default, unless its table already exists without the column `extra`.
bool gathers(const Contract& contract, const std::vector<std::string>& input) {
  const Setting& choice = contract.settings["extra_columns"];
  if (choice || !contract.columns.empty()) return choice.text == "gather";
  if (!contract.reading.columns.empty()) return false;
  if (contract.table_columns.empty()) return starts_like_log(input);
  const TableColumn extra{std::string(kExtraColumn), arrow::utf8()};
  return starts_like_log(stored_names(contract)) &&
         (std::ranges::count(contract.table_columns, extra) > 0 || contract.drops(kExtraColumn));
}

bool starts_like_log(const std::vector<std::string>& names) {
  return std::ranges::mismatch(kLogColumns, names).in1 == kLogColumns.end();
}

TypePointer next_inferred_type(const Contract& contract, const TypePointer& stored,
                               const TypePointer& read) {
  if (stored->Equals(read)) return stored;
  if (is_wider_number(stored, read)) {
    return keeps_new_columns(contract) || gathers(contract, {}) ? read : stored;
  }
  const bool is_struct = stored->id() == arrow::Type::STRUCT;
  if (read->id() != stored->id() || (!is_struct && stored->id() != arrow::Type::LIST)) {
    return stored;
  }
  arrow::FieldVector parts = stored->fields();
  for (const auto& field : read->fields()) {
    const auto part =
        is_struct ? std::ranges::find(parts, field->name(), &arrow::Field::name) : parts.begin();
    if (part != parts.end()) {
      *part = (*part)->WithType(next_inferred_type(contract, (*part)->type(), field->type()));
    } else if (keeps_new_columns(contract) && find_field(parts, field->name()) < 0) {
      parts.push_back(field);
    }
  }
  return with_parts(stored, parts);
}

// Otherwise a derived column's values are cast to the table's type, which another writer or an
// earlier release may have chosen.
std::vector<TableColumn> columns_that_keep_types(const Contract& contract, const RowPlan& plan) {
  if (!contract.fixed_columns.empty()) return {};  // `StoredColumns` casts those, and never rounds.
  std::vector<TableColumn> columns = contract.table_columns;
  std::erase_if(columns, [&](const TableColumn& column) {
    const auto& [name, type] = column;
    const auto field = plan.output().GetFieldByName(name);
    return field && !type->Equals(field->type()) && can_widen(*type, *field->type()) &&
           contract.computes(name) && has_fixed_type(contract, plan, name) &&
           (is_cast(contract, name) || reads_widened_column(contract, plan, name));
  });
  return columns;
}

std::shared_ptr<arrow::Schema> columns_known_ahead(const Contract& contract) {
  if (contract.columns.empty() || contract.table_columns.empty() || !contract.lookups.empty())
    return nullptr;
  arrow::FieldVector fields = declared_schema(contract)->fields();
  for (auto& field : fields) {
    if (const TableColumn* stored = find_stored(contract, field->name()))
      field = field->WithType(with_zones_of(stored->type, field->type()));
  }
  return arrow::schema(std::move(fields));
}

bool knows_zones(const Contract& contract, const TableShape& shape) {
  return std::ranges::none_of(shape.columns, [&](const TableColumn& column) {
    return holds_kind(*column.type, ColumnKind::kTimestamp) &&
           std::ranges::count(contract.table_columns, column) == 0;
  });
}

void refuse_unasked_changes(const Contract& contract, const arrow::Schema& input,
                            const RowPlan& plan, const TableShape& shape) {
  if (contract.table_columns.empty() || shape.columns == contract.table_columns) return;
  if (keeps_new_columns(contract)) require_shared_column(contract, input);
  std::vector<std::string> differences;
  std::set<std::string_view> advice;
  for (const TableColumn& column : shape.columns) {
    const TableColumn* stored = find_stored(contract, column.name);
    if (stored == nullptr) {
      if (may_add(contract, input, column.name)) continue;
      differences.push_back(fmt::format("column '{}' is new", visible(column.name)));
      advice.insert(kAdviceOnNewColumns);
    } else if (*stored != column) {
      const std::string_view said = advice_on_new_type(contract, plan, *stored, column.type);
      if (said.empty()) continue;
      differences.push_back(fmt::format("column '{}' is {}, not {}", visible(column.name),
                                        column.stored_type(), stored->stored_type()));
      advice.insert(said);
    }
  }
  if (differences.empty()) return;
  throw Error(ErrorKind::kRefused,
              fmt::format("the load does not fit the table: {}. {}", fmt::join(differences, "; "),
                          fmt::join(advice, ". ")));
}

}  // namespace cleave
