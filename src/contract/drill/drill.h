#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "contract/drill/corruption.h"
#include "contract/run.h"

namespace cleave {

/// What became of the records that suffered one harm.
struct HarmOutcome {
  std::uint64_t damaged = 0;
  std::uint64_t rejected = 0;
  std::uint64_t failed_check = 0;   ///< They failed a rule that then refused the load.
  std::uint64_t dropped = 0;        ///< By the filter, as duplicates, or inside another bad record.
  std::uint64_t published = 0;      ///< Nothing objected to them.
  std::vector<SampleRow> examples;  ///< Of the published ones.
};

struct DrillReport {
  RunRecord run;
  std::array<HarmOutcome, kHarmNames.size()> outcomes;

  /// Both end in a line feed.
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] std::string json() const;
};

/// Runs the contract on damaged copies of its inputs, into a scratch table, and tells nobody.
DrillReport run_drill(RunJob job, std::uint64_t seed);

}  // namespace cleave
