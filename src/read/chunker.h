#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "read/chunk.h"
#include "read/plan.h"

namespace cleave {

/// How much of the machine one pass uses.
struct Budget {
  unsigned threads = 1;
  std::size_t window = 1;  ///< Chunks under way at once.
  std::size_t chunk_bytes = 0;
  std::size_t batch_bytes = 0;
};

/// Fits what a sink wants to the inputs, the threads and `--memory`.
Budget make_budget(const Plan& plan, const SinkNeeds& needs);

/// Cuts the inputs into chunks, in order: large files into even pieces, small ones into groups.
class Chunker {
 public:
  Chunker(const Plan& plan, std::size_t chunk_bytes, bool may_reopen)
      : plan_(plan), chunk_bytes_(chunk_bytes), may_reopen_(may_reopen) {}

  /// The next chunk's pieces; none at the end. A stream may get pieces past its end.
  std::vector<Piece> next();

 private:
  [[nodiscard]] bool is_at_end_of_source() const;

  const Plan& plan_;
  const std::uint64_t chunk_bytes_;
  const bool may_reopen_;
  std::size_t source_ = 0;
  std::shared_ptr<Text> text_;  // Of a source that is being cut.
  std::uint64_t offset_ = 0;
};

}  // namespace cleave
