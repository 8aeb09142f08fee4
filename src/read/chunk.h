#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/record_log.h"
#include "core/sink.h"
#include "core/summary.h"
#include "formats/outline.h"
#include "io/text.h"
#include "read/typing.h"

namespace cleave {

/// The records of one source that start between two seams. A seam is the first likely start of a
/// record at or after a nominal offset, so the threads on both sides find it without talking.
struct Piece {
  std::size_t source = 0;
  std::uint64_t nominal_begin = 0;
  std::uint64_t nominal_end = 0;
  std::shared_ptr<Text> text;  ///< Null for a whole file, which is opened when it is read.

  /// Where its first record starts: given if it is known, otherwise guessed by the read.
  std::optional<std::uint64_t> begin;
  std::uint64_t end = 0;
  std::uint64_t lines = 0;
  std::uint64_t stored_end = 0;  ///< For showing progress.
  Counts counts;
  bool confirms_layout = false;  ///< See `Format::awaits_confirmation`.
  std::uint64_t first_line = 0;  ///< Set when the piece is accepted.
};

/// Rejected or repaired records, with lines counted from the start of their piece.
struct PendingLog {
  std::vector<LoggedRecord> records;
  std::vector<std::size_t> pieces;
};

/// A missing key or a padded field takes a cell but no text, so limits on text alone do not bound
/// memory. Each limit may be passed by one strip.
struct CellLimits {
  std::uint64_t of_batch = UINT64_MAX;
  std::uint64_t held = UINT64_MAX;  ///< In `Chunk::held_batches`.
  std::uint64_t of_chunk = UINT64_MAX;
};

/// What one thread reads in one go: a piece of a large file, or several small files.
struct Chunk {
  std::vector<Piece> pieces;
  std::uint64_t most_rows = UINT64_MAX;

  std::unique_ptr<Part> part;  ///< Null if the values are not wanted.
  std::uint64_t cells = 0;     ///< In the rows for the part.
  /// It reached its limit of cells, and ends with its last piece's `end`.
  bool is_cut_short = false;

  /// With `--provenance`, batches wait here until their lines are known, each row's line counted
  /// from the start of its piece.
  std::vector<std::shared_ptr<arrow::RecordBatch>> held_batches;
  std::vector<std::int64_t> row_lines;
  std::uint64_t released_rows = 0;
  bool dropped_batches = false;  ///< They took too much memory, so the chunk is read again.
  bool is_read_again = false;    ///< Its pieces' ends and first lines are known.

  GroupEvidence evidence;
  Outline new_keys;              ///< The keys and kinds that the plan's outline lacks.
  bool only_finds_keys = false;  ///< The plan will be made again, so nothing need be converted.
  bool is_stale = false;         ///< Some value does not fit the types that the pass assumed.
  bool missed_guessed_start = false;  ///< No record starts where a sample assumed one.
  PendingLog rejects;
  PendingLog repairs;
  /// The last reject ends the job, with this advice.
  std::optional<std::string> refusal;
  ErrorKind refusal_kind = ErrorKind::kData;
  bool has_open_question = false;  ///< As that reject's flaw says.
  /// Thrown only if the chunk started in the right place.
  std::exception_ptr failure;
};

}  // namespace cleave
