// Which differences between a load's columns and its table's the contract asks for. The table
// itself takes any new column and any wider type.
#pragma once

#include <string>
#include <vector>

#include "contract/rows/row_plan.h"

namespace cleave {

bool is_template(const Contract& contract, const std::string& name);

/// The names of the table's columns, without those of provenance.
std::vector<std::string> stored_names(const Contract& contract);

/// Whether a feed's new columns become the table's. Only `extra_columns: keep` says so.
bool keeps_new_columns(const Contract& contract);

/// Whether they go to the column `extra`. `input` are the names that the reader gives.
bool gathers(const Contract& contract, const std::vector<std::string>& input);

/// Whether these names start with the columns of every log.
bool starts_like_log(const std::vector<std::string>& names);

/// The type that an inferred column has after a load whose values have the type `read`. With
/// `keep` or `gather` its numbers may widen, at any depth, and with `keep` its structs gain fields.
TypePointer next_inferred_type(const Contract& contract, const TypePointer& stored,
                               const TypePointer& read);

/// The table's columns, without the derived ones that the contract has widened.
std::vector<TableColumn> columns_that_keep_types(const Contract& contract, const RowPlan& plan);

/// The columns that the reader will give, with the table's time zones. Null if the table has no
/// columns yet, or if only a read can tell them.
std::shared_ptr<arrow::Schema> columns_known_ahead(const Contract& contract);

/// False if `shape` gives the table timestamps whose values must first show if they have a zone.
bool knows_zones(const Contract& contract, const TableShape& shape);

/// Throws a refusal if rows of this `shape` would add or widen a column of the table, though the
/// contract does not ask for that. `input` has the reader's columns.
void refuse_unasked_changes(const Contract& contract, const arrow::Schema& input,
                            const RowPlan& plan, const TableShape& shape);

}  // namespace cleave
