#pragma once

#include <string>
#include <vector>

#include "formats/plan.h"

/// The steps of planning that only JSON needs, since its columns are not known until all is read.
namespace cleave {

/// Makes all JSON sources logs or none, and lets those that are alike share a shape.
void unite_json_sources(Plan& plan);

/// Names the fields of a JSON source: those of the outline, and then the columns that the job
/// names but no record has had.
void name_json_fields(const Plan& plan, const Source& source);

/// The layout of `source` without the keys that only later sources have.
Layout layout_so_far(const Plan& plan, const Source& source);

/// Tells `columns`, one for each of the plan's `all_names`, what their values are.
void describe_json_columns(const Plan& plan, std::vector<ColumnPrior>& columns);

/// Once all is read: what the summary should say of the keys. Throws if `--columns` names one that
/// no record has.
std::vector<std::string> json_notes(const Plan& plan);

}  // namespace cleave
