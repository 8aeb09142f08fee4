#pragma once

#include <string>
#include <vector>

#include "table/model/run_record.h"

namespace cleave {

/// The run as two OpenLineage events, each one line of JSON: START, then COMPLETE or FAIL.
std::vector<std::string> lineage_events(const RunRecord& record, const std::string& job_namespace);

}  // namespace cleave
