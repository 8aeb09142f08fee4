#include "read/chunker.h"

#include <algorithm>

namespace cleave {
namespace {

constexpr std::uint64_t kDefaultMemory = 4ULL << 30;
constexpr std::uint64_t kFixedMemory = 112 << 20;  // Libraries, and slack in huge pages.
constexpr std::uint64_t kSmallestChunk = 512 << 10;
constexpr std::uint64_t kLargestForWidth = 32 << 20;
// A thread has two chunks under way, and one can take thrice its text: as text, values and output.
constexpr std::uint64_t kChunksPerThread = 2;
constexpr std::uint64_t kBytesPerTextByte = 3;

std::uint64_t divide_up(std::uint64_t amount, std::uint64_t by) { return (amount + by - 1) / by; }

}  // namespace

Budget make_budget(const Plan& plan, const SinkNeeds& needs) {
  const Options& options = plan.job.options;
  const std::uint64_t memory = options.memory.value_or(kDefaultMemory);
  const std::uint64_t text_room =
      (memory - std::min(memory, kFixedMemory)) / (kChunksPerThread * kBytesPerTextByte);
  // `--limit` must not look past its last row, so it cannot read ahead.
  std::uint64_t threads = options.limit ? 1 : options.thread_count();
  threads = std::clamp<std::uint64_t>(text_room / (2 * kSmallestChunk), 1, threads);
  const std::uint64_t for_width =
      std::min(needs.bytes_per_column * plan.columns.size(), kLargestForWidth);
  std::uint64_t chunk =
      std::max(std::min(std::max<std::uint64_t>(needs.part_bytes, for_width), text_room / threads),
               kSmallestChunk);

  // Give each thread the same number of chunks, all of one size.
  std::uint64_t total = 0;
  for (const Source& source : plan.sources) {
    const bool is_known = source.until() != kUnknownEnd;
    total +=
        is_known ? source.until() - source.begin : source.input->stored_size().value_or(memory) * 4;
  }
  const std::uint64_t chunks =
      divide_up(std::max<std::uint64_t>(total, 1), chunk * threads) * threads;
  chunk = std::max(divide_up(total, chunks), kSmallestChunk);
  if (total <= kSmallestChunk && plan.sources[0].until() != kUnknownEnd) threads = 1;
  if (plan.job.chunk_bytes > 0) {
    chunk = plan.job.chunk_bytes;
    threads = options.limit ? 1 : options.thread_count();
  }
  return {static_cast<unsigned>(threads), threads == 1 ? 1 : threads * kChunksPerThread, chunk,
          std::min(std::max<std::uint64_t>(needs.batch_bytes, for_width), chunk)};
}

bool Chunker::is_at_end_of_source() const {
  return offset_ >= std::min(plan_.sources[source_].until(), text_->size().value_or(kUnknownEnd));
}

std::vector<Piece> Chunker::next() {
  if (text_ && is_at_end_of_source()) {
    text_.reset();
    ++source_;
  }
  std::vector<Piece> pieces;
  std::uint64_t grouped = 0;
  for (; !text_ && source_ < plan_.sources.size() && grouped < chunk_bytes_; ++source_) {
    const Source& source = plan_.sources[source_];
    const std::uint64_t size = source.until() - source.begin;
    if (size > chunk_bytes_) {
      if (!pieces.empty()) break;
      text_ = plan_.open(source, may_reopen_);
      text_->release(offset_ = source.begin);
      break;
    }
    if (size > 0) pieces.push_back({source_, source.begin, source.until(), nullptr, source.begin});
    grouped += size;
  }
  if (!text_) return pieces;

  const Source& source = plan_.sources[source_];
  const std::uint64_t left = source.until() - offset_;
  const std::uint64_t size =
      source.until() == kUnknownEnd ? chunk_bytes_ : divide_up(left, divide_up(left, chunk_bytes_));
  pieces.push_back({source_, offset_, offset_ + size, text_});
  if (offset_ == source.begin) pieces[0].begin = source.begin;
  offset_ += size;
  return pieces;
}

}  // namespace cleave
