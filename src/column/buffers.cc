#include "column/buffers.h"

#include <arrow/buffer.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <cstring>

#include "core/arrow_check.h"

namespace cleave {

GrowingBuffer::GrowingBuffer() = default;
GrowingBuffer::~GrowingBuffer() = default;

void GrowingBuffer::grow(std::size_t bytes, std::size_t slack, double growth) {
  const auto expected = static_cast<std::size_t>(static_cast<double>(bytes) * growth);
  capacity_ = std::max(expected + expected / 16, capacity_ + capacity_ / 2) + slack;
  auto larger = unwrap(arrow::AllocateBuffer(static_cast<std::int64_t>(capacity_)));
  if (used_ > 0) std::memcpy(larger->mutable_data(), data_, used_);
  buffer_ = std::move(larger);
  data_ = buffer_->mutable_data();
}

std::shared_ptr<arrow::Buffer> GrowingBuffer::finish(std::size_t bytes) {
  if (!buffer_) grow(0, 8, 1);
  capacity_ = used_ = 0;
  data_ = nullptr;
  return arrow::SliceBuffer(std::move(buffer_), 0, static_cast<std::int64_t>(bytes));
}

void GrowingBits::write(std::size_t at, const std::uint64_t* words, std::size_t count,
                        double growth) {
  std::uint64_t* out = bytes_.reserve<std::uint64_t>((at + count + 63) / 64, 16, growth) + at / 64;
  const std::size_t shift = at % 64;
  std::uint64_t carry = shift == 0 ? 0 : *out & ((1ULL << shift) - 1);
  for (std::size_t done = 0; done < count; done += 64) {
    *out++ = carry | *words << shift;
    carry = (*words++ >> 1) >> (63 - shift);
  }
  *out = carry;
}

std::size_t GrowingBits::count_ones(std::size_t count) const {
  if (count == 0) return 0;
  return static_cast<std::size_t>(arrow::internal::CountSetBits(bytes_.as<std::uint8_t>(), 0,
                                                                static_cast<std::int64_t>(count)));
}

}  // namespace cleave
