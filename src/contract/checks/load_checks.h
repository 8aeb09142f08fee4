#pragma once

#include <string>
#include <vector>

#include "contract/checks/counting_log.h"
#include "contract/rows/row_plan.h"
#include "contract/rows/row_stats.h"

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

/// The result of each gate for one input, from `input.records`. Its `earlier_records`, which
/// earlier runs accepted, count as good ones.
std::vector<CheckResult> judge_gates(const Contract& contract, const Findings& findings,
                                     const InputRecord& input, std::uint64_t earlier_records);

/// Why the checks refuse the load, or empty if they do not.
std::string reason_to_refuse(const RunRecord& record);

}  // namespace cleave
