// Whether a table's files are written for Hive 3.1 and Spark 3.1.
#pragma once

#include <arrow/type_fwd.h>

#include <string>
#include <vector>

#include "contract/spec/contract.h"

namespace cleave {

/// Sets `old_readers` in the contract's plan: as its target says, or else for a table in a catalog.
/// A table that was begun the other way stays so if it cannot change. Returns a note if old readers
/// are then left out, and throws a usage error if the target insists.
std::string choose_readers(Contract& contract, const Table& table, const TableState& state);

/// Whether they can read a table of this shape that the contract has written.
bool serves_old_readers(const Contract& contract, const TableShape& shape);

/// Adds a note if the contract is for old readers, and they cannot read a table of this shape.
void note_unserved_readers(const Contract& contract, const TableShape& shape,
                           std::vector<std::string>& notes);

/// Throws a usage error if the readers could not read the `declared` columns, whatever their
/// values.
void require_readable_ahead(const Contract& contract, const arrow::Schema& declared);

}  // namespace cleave
