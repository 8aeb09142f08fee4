#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "contract/drill/corruption.h"
#include "contract/run.h"

namespace cleave {

/// What became of the records with one kind of corruption.
struct DrillOutcome {
  std::uint64_t damaged = 0;
  std::uint64_t rejected = 0;
  std::uint64_t failed_check = 0;   ///< They failed a rule that then refused the load.
  std::uint64_t dropped = 0;        ///< By the filter, as duplicates, or inside another bad record.
  std::uint64_t published = 0;      ///< No check caught them.
  std::vector<SampleRow> examples;  ///< Of the published ones.
};

struct DrillReport {
  RunRecord run;
  std::array<DrillOutcome, kCorruptionNames.size()> outcomes;

  /// Both end in a line feed.
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] std::string json() const;
};

/// Runs the contract on corrupted copies of its inputs, into a scratch table and without alerts.
DrillReport run_drill(const RunJob& job, std::uint64_t seed);

}  // namespace cleave
