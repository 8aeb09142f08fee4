// Whether a table's files are written for Hive 3.1 and Spark 3.1.
#pragma once

#include <arrow/type_fwd.h>

#include <string>

#include "contract/spec/contract.h"

namespace cleave {

/// Sets `old_readers` in the contract's plan: as `target` says, or else if the table is in a
/// catalog. An existing table keeps its choice if the two kinds of file cannot be mixed. Then this
/// throws a usage error if `target` insists, or returns a note if it leaves old readers out.
std::string choose_readers(Contract& contract, const Table& table, const TableState& state);

/// Whether old readers can read a table of this shape that the contract has written.
bool serves_old_readers(const Contract& contract, const TableShape& shape);

/// Throws a usage error if old readers cannot read the `declared` columns, whatever they hold.
void require_readable_ahead(const Contract& contract, const arrow::Schema& declared);

}  // namespace cleave
