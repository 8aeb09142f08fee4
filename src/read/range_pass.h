#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "read/pass.h"
#include "read/splits.h"
#include "read/task_surveyor.h"

namespace cleave {

/// How tasks make a pass.
struct RangePassSetup {
  const Plan& plan;
  const TaskSurveyor& surveyor;
  std::uint64_t range_bytes = 1;    ///< What one task reads.
  std::uint64_t segment_bytes = 1;  ///< How finely the pass should tell where records start.
  /// Runs the tasks, if they are to write rows.
  RunSurveys run_reads;
  std::vector<std::string> templates;
  /// Sees the result of each task that counts, in the order of the input.
  std::function<void(const SurveyResult&)> on_accept;
};

struct RangePassResult {
  /// The records that one task has written, with one segment for each of its files.
  struct Read {
    AcceptedRead accepted;  ///< Tasks are counted from the start of this pass.
    std::vector<Segment> segments;
  };

  PassResult pass;
  std::vector<Read> reads;
};

/// `run_pass` by tasks, with the same result and the same errors.
///
/// Large files are cut into ranges. A task guesses where its range's first record starts, and its
/// result counts only if the range before ended exactly there. Otherwise it is run again from where
/// that one ended. If two such rounds leave a file unsettled, or its format cannot guess, one task
/// walks through the rest of it. So no input takes more than five rounds, and one more for an
/// error.
RangePassResult run_range_pass(const RangePassSetup& setup, const Typing& typing,
                               const GuessedStarts& guessed_starts);

}  // namespace cleave
