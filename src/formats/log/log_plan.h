#pragma once

#include <vector>

#include "formats/plan.h"

/// What logs add to `make_plan`.
namespace cleave {

/// Adds to a text log's columns those that the job names. Its messages may have keys for them.
void name_log_fields(const Plan& plan, Layout& layout);

/// Gives the columns that all logs have their types, unless the job has. Needs `Plan::all_names`.
void describe_log_columns(const Plan& plan, std::vector<ColumnSpec>& columns);

}  // namespace cleave
