#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "io/decode/decoder.h"
#include "io/decode/text_source.h"

namespace cleave {
namespace {

/// Where a block starts or ends, as an offset at each stage of reading.
struct Offsets {
  std::uint64_t text = 0;
  std::uint64_t raw = 0;  ///< Decompressed, but not decoded.
  std::uint64_t stored = 0;
};

struct Block {
  ByteBuffer raw;
  DecodedBlock decoded;  ///< Unused for UTF-8.
  std::string_view text;
  Offsets begin;
  Offsets end;
  bool is_last = false;
  bool is_ready = false;
};

/// A sliding window of blocks. It has no thread of its own: a reader that lacks bytes fetches the
/// next block if nobody else is doing so, and then decodes it while another reader fetches. The
/// lock is never held during that work, or while bytes are copied out.
class WindowText final : public SourcedText {
 public:
  explicit WindowText(TextSource source)
      : SourcedText(std::move(source)),
        decoder_(source_.encoding.decoder.get()),
        end_{.raw = source_.stream.offset()} {}

  std::size_t read_at(std::uint64_t offset, std::span<char> out) override {
    std::size_t filled = 0;
    while (filled < out.size()) {
      const Block* block = wait_for_block(offset + filled);
      if (block == nullptr) break;
      filled += block->text.copy(out.data() + filled, out.size() - filled,
                                 offset + filled - block->begin.text);
    }
    return filled;
  }

  SourceBytes source_of(std::uint64_t begin, std::uint64_t end) override {
    if (end > begin) wait_for_block(end - 1);
    std::unique_lock lock(mutex_);
    refuse_released(begin);
    SourceBytes source{.offset = end_.raw};
    std::vector<const Block*> blocks;
    for (auto block = find(begin); block != window_.end(); ++block) {
      if (!blocks.empty() && (*block)->begin.text > end) break;
      blocks.push_back(block->get());
    }
    lock.unlock();
    for (const Block* block : blocks) {
      const std::size_t from = block == blocks.front() ? raw_position(*block, begin) : 0;
      if (block == blocks.front()) source.offset = block->begin.raw + from;
      source.bytes += block->raw.view().substr(from, raw_position(*block, end) - from);
    }
    return source;
  }

  [[nodiscard]] bool seekable() const override { return false; }

  [[nodiscard]] std::optional<std::uint64_t> size() const override {
    const std::scoped_lock lock(mutex_);
    return complete_ ? std::optional(end_.text) : std::nullopt;
  }

  void release(std::uint64_t offset) override {
    const std::scoped_lock lock(mutex_);
    released_ = std::max(released_, offset);
    recycle_released();
  }

  [[nodiscard]] std::uint64_t stored_bytes_before(std::uint64_t offset) const override {
    const std::scoped_lock lock(mutex_);
    const auto found = find(offset);
    if (found == window_.end()) return end_.stored;
    const Block& block = **found;
    if (offset <= block.begin.text) return block.begin.stored;
    return block.begin.stored + (block.end.stored - block.begin.stored) *
                                    (offset - block.begin.text) / block.text.size();
  }

 private:
  using Blocks = std::deque<std::unique_ptr<Block>>;

  /// The first blocks are small, so that a look at the head of a file costs little.
  static constexpr std::size_t kFirstBlockSize = std::size_t{32} << 10;
  static constexpr std::size_t kBlockSize = std::size_t{256} << 10;
  /// Limits how many blocks other threads fetch while one thread is slow to decode its block.
  static constexpr std::size_t kMostPendingBlocks = 64;

  /// The block that holds `offset`, or null past the end. It stays until it is released.
  const Block* wait_for_block(std::uint64_t offset) {
    std::unique_lock lock(mutex_);
    while (offset >= end_.text) {
      if (complete_) return nullptr;
      if (failure_ && decoding_ == 0) std::rethrow_exception(failure_);
      if (fetching_ || fetched_all_ || failure_ || pending_.size() >= kMostPendingBlocks) {
        changed_.wait(lock);
      } else {
        add_block(lock);
      }
    }
    refuse_released(offset);
    return find(offset)->get();
  }

  void add_block(std::unique_lock<std::mutex>& lock) {
    if (spare_.empty()) spare_.push_back(std::make_unique<Block>());
    Block& block = *pending_.emplace_back(std::move(spare_.back()));
    spare_.pop_back();
    block.is_ready = false;

    fetching_ = true;
    block.is_ready = run_unlocked(lock, [&] { fetch(block); });
    fetching_ = false;
    fetched_all_ = block.is_last;
    if (block.is_ready && decoder_ != nullptr && !decoder_->is_stateful()) {
      block.is_ready = false;
      ++decoding_;
      changed_.notify_all();
      block.is_ready = run_unlocked(lock, [&] { decode(block); });
      --decoding_;
    }
    place_ready_blocks();
    changed_.notify_all();
  }

  /// Runs `work` without the lock. A failure is kept for every reader that needs later bytes.
  template <typename Work>
  bool run_unlocked(std::unique_lock<std::mutex>& lock, const Work& work) {
    lock.unlock();
    try {
      work();
    } catch (...) {
      lock.lock();
      failure_ = std::current_exception();
      return false;
    }
    lock.lock();
    return true;
  }

  /// Fills `block` with the next whole characters. One thread at a time does this.
  void fetch(Block& block) {
    if (source_.control != nullptr) source_.control->throw_if_cancelled();
    ByteStream& stream = source_.stream;
    const std::size_t size =
        std::clamp<std::uint64_t>(stream.offset(), kFirstBlockSize, kBlockSize);
    block.raw.truncate(0);
    block.raw.reserve_more(size);
    block.raw.append(leftover_);
    block.is_last = false;
    while (block.raw.size() < size && !block.is_last) {
      const std::size_t room = size - block.raw.size();
      const std::size_t count = stream.read_some({block.raw.reserve_more(room), room});
      block.raw.grow(count);
      block.is_last = count == 0;
    }
    block.end.stored = stream.input_used();
    block.text = block.raw.view();
    if (decoder_ == nullptr) return;

    std::size_t whole = block.raw.size();
    if (decoder_->is_stateful()) {
      whole = decode(block);
    } else if (!block.is_last) {
      whole = decoder_->whole_prefix(block.raw.view());
    }
    leftover_ = block.raw.view().substr(whole);
    block.raw.truncate(whole);
  }

  std::size_t decode(Block& block) {
    block.decoded.text.truncate(0);
    block.decoded.checkpoints.clear();
    const std::size_t used = decoder_->decode(block.raw.view(), block.is_last, block.decoded);
    block.text = block.decoded.text.view();
    return used;
  }

  /// A block's place in the text is known once all before it have been decoded.
  void place_ready_blocks() {
    while (!pending_.empty() && pending_.front()->is_ready) {
      Block& block = *window_.emplace_back(std::move(pending_.front()));
      pending_.pop_front();
      block.begin = end_;
      block.end.text = end_.text + block.text.size();
      block.end.raw = end_.raw + block.raw.size();
      end_ = block.end;
      complete_ = block.is_last;
    }
    recycle_released();
  }

  void recycle_released() {
    while (!window_.empty() && window_.front()->end.text <= released_) {
      spare_.push_back(std::move(window_.front()));
      window_.pop_front();
    }
  }

  void refuse_released(std::uint64_t offset) const {
    if (offset < released_) throw std::logic_error("text was asked for after its release");
  }

  /// The first block in the window that ends after `offset`.
  [[nodiscard]] Blocks::const_iterator find(std::uint64_t offset) const {
    return std::ranges::partition_point(
        window_, [offset](const auto& block) { return block->end.text <= offset; });
  }

  /// Where in `block.raw` the text at `offset` comes from; its end, if the text lies further on.
  [[nodiscard]] std::size_t raw_position(const Block& block, std::uint64_t offset) const {
    if (offset >= block.end.text) return block.raw.size();
    const std::size_t position = offset - block.begin.text;
    if (decoder_ == nullptr) return position;
    const DecodedBlock::Checkpoint checkpoint = *std::prev(std::ranges::upper_bound(
        block.decoded.checkpoints, position, {}, &DecodedBlock::Checkpoint::text));
    return checkpoint.raw +
           decoder_->raw_size(block.raw.view().substr(checkpoint.raw),
                              block.text.substr(checkpoint.text, position - checkpoint.text));
  }

  Decoder* decoder_;
  std::string leftover_;  ///< An incomplete character. Only the fetching thread uses it.

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Blocks window_;
  Blocks pending_;  ///< They follow the window, and are being fetched or decoded.
  Blocks spare_;
  Offsets end_;  ///< Where the window ends.
  std::uint64_t released_ = 0;
  unsigned decoding_ = 0;
  bool fetching_ = false;
  bool fetched_all_ = false;
  bool complete_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Text> make_window_text(TextSource source) {
  return std::make_unique<WindowText>(std::move(source));
}

}  // namespace cleave
