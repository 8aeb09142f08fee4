#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>

#include "core/control.h"

namespace cleave::sql {

/// Replaces the rows of `mysql://user@host:port/database/table` in one transaction, and returns
/// how many it has now. Creates the table if there is none. Refuses a large result before it
/// connects.
std::uint64_t write_to_mysql(arrow::RecordBatchReader& rows, const std::string& location,
                             const Control* control);

}  // namespace cleave::sql
