#pragma once

#include "contract/counting_log.h"
#include "contract/row_plan.h"
#include "contract/tally.h"

namespace cleave {

/// What a whole read showed.
struct Findings {
  const RowPlan& plan;
  const Tally& tally;
  const CountingLog& rejects;
  const RunRecord* previous;  ///< The last load that the table still holds, if there is one.
};

/// Adds profiles and a result for each rule and gate to a record that has its counts.
void judge(const Contract& contract, const Findings& findings, RunRecord& record);

/// Why the checks refuse the load, or empty if they do not.
std::string reason_to_refuse(const RunRecord& record);

}  // namespace cleave
