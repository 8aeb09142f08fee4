#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "formats/plan.h"
#include "read/chunk.h"

namespace cleave {

/// How much of the machine one pass uses.
struct Budget {
  unsigned threads = 1;
  std::size_t window = 1;  ///< Chunks under way at once.
  std::size_t chunk_bytes = 0;
  std::size_t batch_bytes = 0;
  CellLimits cells;
};

/// The cells that a row takes in these columns, apart from the items of arrays and maps.
std::size_t count_cells(std::span<const ColumnSpec> columns);

/// Fits what a sink wants to the inputs, the threads and `--memory`.
Budget make_budget(const Plan& plan, const SinkNeeds& needs);

/// Cuts the inputs into chunks, in order: large files into even pieces, small ones into groups.
class Chunker {
 public:
  Chunker(const Plan& plan, std::size_t chunk_bytes, bool may_reopen)
      : plan_(plan), chunk_bytes_(chunk_bytes), may_reopen_(may_reopen) {}

  /// The next chunk's pieces; none at the end. A stream may get pieces past its end.
  std::vector<Piece> next();

  /// Goes back to where `last` ended, and cuts chunks of another size from there. `unread` are the
  /// pieces that `next` has given after it.
  void resume_after(const Piece& last, std::span<const Piece> unread, std::uint64_t chunk_bytes);

  [[nodiscard]] std::uint64_t chunk_bytes() const { return chunk_bytes_; }

 private:
  void start_to_cut(std::uint64_t offset);
  [[nodiscard]] bool is_at_end_of_source() const;

  const Plan& plan_;
  std::uint64_t chunk_bytes_;
  const bool may_reopen_;
  std::size_t source_ = 0;
  std::shared_ptr<Text> text_;  // Of a source that is being cut.
  std::uint64_t offset_ = 0;
  bool is_at_record_ = false;
  std::map<std::size_t, std::shared_ptr<Text>> opened_;  // By source. A pipe opens only once.
};

}  // namespace cleave
