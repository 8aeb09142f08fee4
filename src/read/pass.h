#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/pipeline.h"
#include "core/sink.h"
#include "formats/plan.h"
#include "read/chunk_reader.h"
#include "read/typing.h"

namespace cleave {

/// Consecutive whole records of one source.
struct Segment {
  std::size_t source = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t first_line = 0;
  Counts counts;
};

struct PassResult {
  GroupEvidence evidence;
  /// The types that the pass assumed held to the end, so a sink has all rows.
  bool types_held = true;
  bool missed_guessed_start = false;
  std::vector<Extent> extents;           ///< How far each source was read, and its counts.
  std::vector<Segment> segments;         ///< One for each piece, in order.
  std::vector<bool> is_confirmed;        ///< For each source: some piece had `confirms_layout`.
  std::vector<std::uint64_t> end_lines;  ///< For each source: the line at which its read ended.
  std::vector<std::string> notes;        ///< For the summary, from reads in other processes.
  PipelineTimes times;
  /// The plan's outline, if the records added to it. Nothing else here is then of use.
  std::optional<Outline> grown_outline;
  /// A record depends on a question that its layout left open. Nothing else is then of use.
  bool has_open_question = false;
  bool stopped_early = false;  ///< For one of those two reasons.
};

/// Whether some input is of unknown size, and so may be readable only once.
bool has_pipe(const ReadJob& job);

/// Reads all inputs once, on all threads. From the first value that the types cannot hold, and
/// throughout if `sink` is null, it only checks records and gathers evidence.
PassResult run_pass(const Plan& plan, const Typing& typing, const GuessedStarts& guessed_starts,
                    Sink* sink);

/// The last pass of a read, whose types held.
struct Settled {
  Typing typing;
  PassResult result;
  Summary summary;
};

/// What runs the passes of a read, in this process or in others.
struct PassRunner {
  bool wants_rows = false;
  bool can_restart = true;  ///< Rows that a pass has written can be taken back.
  std::function<PassResult(const Typing&, const GuessedStarts&, bool writes_rows)> run;
};

/// Runs passes until one has written all rows or, if none are wanted, until the types are final.
/// In reader.cc.
Settled run_passes(Plan& plan, const PassRunner& runner);

/// The same with `run_pass`. `sink` is null if no rows are wanted.
Settled run_passes(Plan& plan, Sink* sink);

}  // namespace cleave
