#pragma once

#include <arrow/type_fwd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "formats/batches.h"
#include "formats/plan.h"
#include "read/chunk.h"
#include "read/converter.h"
#include "read/message_cutter.h"
#include "read/typing.h"

namespace cleave {

/// Places, as source and offset, where the sample guessed that a record starts and took evidence
/// from it. A pass checks each guess, because a wrong one makes that evidence worthless.
using GuessedStarts = std::set<std::pair<std::size_t, std::uint64_t>>;

/// What all chunks of one pass have in common.
struct PassSetup {
  const Plan& plan;
  const Typing& typing;
  const GuessedStarts& guessed_starts;
  std::shared_ptr<arrow::Schema> schema;
  std::shared_ptr<arrow::Schema> sink_schema;  ///< With the columns of `--provenance`.
  std::size_t batch_bytes = SIZE_MAX;
  bool is_sample = false;  ///< Bad records are passed over.
  CellLimits cells;
  mutable std::atomic<bool> has_new_keys = false;  ///< Some chunk has found any.
  /// The pass cannot restart, so a layout's open question must be answered at the first record that
  /// depends on it, however unlikely the other answer is.
  bool looks_ahead = false;
  /// For each source, what `Format::answer_in_pass` gave it. Null until that was called.
  mutable std::atomic<const std::unique_ptr<FrontEnd>*> late_front_ends = nullptr;
};

/// Takes a chunk from bytes to its part, a strip at a time. One per thread.
class ChunkReader {
 public:
  explicit ChunkReader(const PassSetup& setup);

  /// Fills in `chunk`. Stops at a piece whose start it cannot guess, at a refusal, and at the limit
  /// of cells.
  void read(Chunk& chunk);

  /// Where a piece of a source's `text` would start that has this nominal start, if it can guess.
  std::optional<std::uint64_t> guess_start(std::size_t source, Text& text, std::uint64_t nominal);

 private:
  /// The current piece.
  struct Cursor {
    Chunk& chunk;
    Piece& piece;
    const Source& source;
    Text& text;
  };

  bool read_pieces(Chunk& chunk, std::span<Piece> pieces);
  void choose_front_end(const Cursor& cursor);
  void read_piece(const Cursor& cursor);
  std::optional<std::uint64_t> find_seam(const Cursor& cursor, std::uint64_t nominal);
  void read_until(const Cursor& cursor, std::uint64_t stop);
  void load(const Cursor& cursor, std::uint64_t offset, std::size_t size);
  std::size_t split_next(const Cursor& cursor, std::uint64_t stop);
  void account(const Cursor& cursor, std::size_t size);
  void log_flaws(const Cursor& cursor);
  void log(const Cursor& cursor, PendingLog& pending, const Flaw& flaw);
  [[nodiscard]] bool numbers_records(const Cursor& cursor) const;
  std::uint64_t lines_before(const Cursor& cursor, std::size_t offset);
  void convert(const Cursor& cursor, std::size_t size);
  [[nodiscard]] bool takes_remainder(std::uint64_t to_come) const;
  [[nodiscard]] bool is_batch_full() const;
  void flush(Chunk& chunk);
  [[nodiscard]] bool is_done(const Cursor& cursor) const;

  const PassSetup& setup_;
  const Plan& plan_;
  const std::size_t row_cells_;
  std::vector<Converter> converters_;  // One for each group of the plan.
  Converter* converter_ = nullptr;     // That of the current piece.
  bool seeks_confirmation_ = false;
  const FrontEnd* front_end_ = nullptr;
  std::unique_ptr<Splitter> splitter_;
  const BatchSplitter* batches_ = nullptr;  // `splitter_`, if the values have types.
  Strip strip_;
  const Messages* messages_ = nullptr;  // The piece's input, if it is a topic's.
  MessageCutter cutter_;
  std::size_t strip_bytes_ = 0;

  std::uint64_t batch_text_ = 0;  // Bytes of text in the batch so far.
  std::uint64_t batch_cells_ = 0;
  std::uint64_t chunk_text_ = 0;  // About how many bytes of text are left to convert.
  std::uint64_t rows_left_ = 0;
  bool met_end_ = false;
  // How far lines were counted in the strip, and how many.
  std::size_t counted_to_ = 0;
  std::uint64_t counted_lines_ = 0;
  std::vector<std::uint32_t> starts_;  // Of the strip's records, if those are numbered.
};

}  // namespace cleave
