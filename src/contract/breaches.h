// Holds a load's rows to what another writer has declared of a Delta table's columns.
#pragma once

#include "contract/rows/checking_sink.h"
#include "table/table.h"

namespace cleave {

/// A watcher that throws a refusal, with file and line, at the first row that `table` would not
/// take, and shows other batches to `next`, which may be empty. Rows that would be stored in
/// another `shape` than the table's are not checked. `shape` and `storing` must outlive it.
CheckingSink::Watcher refusing_breaches(const Table& table, const TableShape& shape,
                                        const LoadPlan& storing, CheckingSink::Watcher next);

}  // namespace cleave
