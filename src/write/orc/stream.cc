#include "write/orc/stream.h"

#include <algorithm>
#include <bit>

#include "write/columnar/bit_pack.h"

namespace cleave::columnar::orc_format {

// Readers keep a block in memory for each stream, and Java's writer makes them no larger.
std::size_t block_bytes_for(std::size_t columns, arrow::Compression::type codec) {
  return std::min<std::size_t>(std::bit_floor(page_bytes_for(columns, codec)), 256 << 10);
}

void Stream::put(std::string_view bytes) {
  pending_.append(bytes);
  write_full_blocks();
}

void Stream::put_byte_runs(std::string_view bytes) {
  orc_format::put_byte_runs(pending_, bytes);
  write_full_blocks();
}

void Stream::put_integers(std::span<const std::int64_t> values, Sign sign) {
  put_integer_runs(pending_, values, sign);
  write_full_blocks();
}

void Stream::put_bits(std::span<const bool> bits) {
  Bytes bitmap;
  put_packed<std::endian::little>(bitmap, reinterpret_cast<const std::uint8_t*>(bits.data()),
                                  bits.size(), 1);
  put_bitmap(reinterpret_cast<const std::uint8_t*>(bitmap.data()), bits.size());
}

void Stream::put_bits(const Validity& validity) {
  put_bitmap(validity.nulls() == 0 ? nullptr : validity.bits().data(), validity.rows());
}

// Without a bitmap, all bits are set.
void Stream::put_bitmap(const std::uint8_t* lowest_first, std::size_t count) {
  Bytes bytes;
  char* out = bytes.room(count / 8 + 1);
  unsigned bits = last_bits_;
  for (std::size_t at = 0; at < count; at += 8) {
    const int taken = static_cast<int>(std::min<std::size_t>(count - at, 8));
    const unsigned next = lowest_first == nullptr ? 0xFF : lowest_first[at / 8];
    bits |= (next & ((1U << taken) - 1)) << last_bit_count_;
    last_bit_count_ += taken;
    if (last_bit_count_ < 8) break;
    *out++ = static_cast<char>(__builtin_bitreverse8(bits));
    bits >>= 8;
    last_bit_count_ -= 8;
  }
  last_bits_ = bits;
  bytes.end_at(out);
  put_byte_runs(bytes.view());
}

void Stream::record_position() {
  positions_.push_back({size_, pending_.size(), static_cast<std::uint64_t>(last_bit_count_)});
}

void Stream::add_position(std::size_t group, std::vector<std::uint64_t>& positions) const {
  const Position position = group == 0 ? Position{} : positions_[group - 1];
  if (context_->compressor.codec() == arrow::Compression::UNCOMPRESSED) {
    positions.push_back(position.block + position.byte);
  } else {
    positions.insert(positions.end(), {position.block, position.byte});
  }
  if (content_ != Content::kBytes) positions.push_back(0);  // No run spans two groups.
  if (content_ == Content::kBits) positions.push_back(position.bit);
}

std::uint64_t Stream::close() {
  if (last_bit_count_ > 0) put_bitmap(nullptr, 8 - last_bit_count_);
  if (!pending_.empty()) write_block(pending_.view());
  pending_ = {};
  return size_;
}

void Stream::write_full_blocks() {
  const std::size_t block_bytes = context_->page_bytes;
  if (pending_.size() < block_bytes) return;
  std::string_view rest = pending_.view();
  for (; rest.size() >= block_bytes; rest.remove_prefix(block_bytes)) {
    write_block(rest.substr(0, block_bytes));
  }
  pending_.end_at(std::ranges::copy(rest, pending_.data()).out);
}

void Stream::write_block(std::string_view bytes) {
  constexpr std::size_t kHeaderBytes = 3;
  Compressor& compressor = context_->compressor;
  Bytes& block = blocks_.emplace_back();
  if (compressor.codec() != arrow::Compression::UNCOMPRESSED) {
    const double expected_bytes = static_cast<double>(size_ + bytes.size()) *
                                  context_->estimate.expected() /
                                  static_cast<double>(context_->estimate.rows() + 1);
    const Effort effort = plan_.next(compressor, bytes, expected_bytes);
    const std::string_view compressed =
        effort == Effort::kStore ? bytes : compressor.compress(bytes, effort);
    const bool is_original = compressed.size() >= bytes.size();
    if (!is_original) bytes = compressed;
    block.room(kHeaderBytes + bytes.size());
    store<std::uint32_t>(block.extend(kHeaderBytes), bytes.size() << 1 | (is_original ? 1 : 0));
  }
  block.append(bytes);
  size_ += block.size();
}

}  // namespace cleave::columnar::orc_format
