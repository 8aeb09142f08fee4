// Finds repeats in four passes over a kilobyte at a time, none of which branches on the data:
//
//   1. Pick anchors: the positions whose next four bytes have a low hash. The choice depends on
//      content alone, so a repeat has its anchors where the original has them.
//   2. Swap each anchor into a hash table, which yields the distance to its last occurrence.
//   3. Keep the anchors that have one, less those that only continue the anchor before.
//   4. Grow each of those in both directions, and emit it.
#include "write/columnar/snappy_kernel.h"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "write/columnar/snappy_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::columnar::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#ifndef SHARE
#define SHARE 0.5
#endif
#ifndef BITS
#define BITS 14
#endif
#ifndef MINM
#define MINM 5
#endif
constexpr std::uint32_t kStretch = 1024;
constexpr std::uint32_t kMostLanes = 16;
constexpr std::uint32_t kLookBack = 8;
constexpr std::uint32_t kFarthest = 0xFFFF;
constexpr std::uint32_t kShortestCopy = MINM;
constexpr std::uint32_t kLongestCopy = 64;
constexpr std::uint32_t kLongestShortLiteral = 60;
constexpr std::uint32_t kAnchorHashes = SHARE * 0xFFFFFFFFU;
constexpr int kMostTableBits = BITS;

using Words = hn::CappedTag<std::uint32_t, kMostLanes>;
using List = std::array<std::uint32_t, kStretch + 2 * kMostLanes>;

struct Anchors {
  List positions;
  List hashes;  // Then distances.
  List slots;
};

// Lane i gets bytes i to i + 3. Bytes only move within 16, so words move first:
//   words 0 1 . . | 1 2 . . | 2 3 . .   ->   bytes 0123 1234 2345 3456 | 4567 5678 ...
HWY_INLINE hn::Vec<Words> windows_at(const char* text) {
  const Words d;
  const auto lane = hn::Iota(d, 0);
  const auto in_block = hn::And(lane, hn::Set(d, 3));
  const auto word = hn::Add(hn::ShiftRight<2>(lane), hn::And(lane, hn::Set(d, 1)));
  const auto bytes = hn::LoadU(hn::Repartition<std::uint8_t, Words>(),
                               reinterpret_cast<const std::uint8_t*>(text));
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(d, load<std::uint32_t>(text));
#else
  return hn::TableLookupBytes(
      hn::TableLookupLanes(hn::BitCast(d, bytes), hn::IndicesFromVec(d, word)),
      hn::MulAdd(in_block, hn::Set(d, 0x01010101), hn::Set(d, 0x03020100)));
#endif
}

HWY_INLINE std::size_t pick_anchors(const char* text, std::uint32_t from, std::uint32_t to,
                                    Anchors& anchors) {
  const Words d;
  const auto lanes = static_cast<std::uint32_t>(hn::Lanes(d));
  auto position = hn::Iota(d, from);
  std::size_t count = 0;
  for (std::uint32_t at = from; at < to; at += lanes) {
    const auto hash = hn::Mul(windows_at(text + at), hn::Set(d, 0x9E3779B1));
    const auto picked =
        hn::And(hn::Lt(hash, hn::Set(d, kAnchorHashes)), hn::Lt(position, hn::Set(d, to)));
    hn::StoreU(hn::Compress(hash, picked), d, &anchors.hashes[count + 1]);
    hn::StoreU(hn::Compress(position, picked), d, &anchors.positions[count + 1]);
    count += hn::CountTrue(d, picked);
    position = hn::Add(position, hn::Set(d, lanes));
  }
  return count;
}

// The table holds hash + position, so one subtraction both compares hashes and gives the distance.
HWY_INLINE void measure_distances(Anchors& anchors, std::size_t count, std::uint32_t* table,
                                  int table_bits) {
  const Words d;
  for (std::size_t at = 1; at <= count; at += hn::Lanes(d)) {
    const auto hash = hn::LoadU(d, &anchors.hashes[at]);
    const auto slot = hn::ShiftRightSame(hn::Mul(hash, hn::Set(d, 0x85EBCA6B)), 32 - table_bits);
    hn::StoreU(slot, d, &anchors.slots[at]);
    hn::StoreU(hn::Add(hash, hn::LoadU(d, &anchors.positions[at])), d, &anchors.hashes[at]);
  }
#pragma GCC unroll 4
  for (std::size_t at = 1; at <= count; ++at) {
    const std::uint32_t entry = anchors.hashes[at];
    anchors.hashes[at] = entry - std::exchange(table[anchors.slots[at]], entry);
  }
}

struct Repeats {
  List positions;
  List distances;
};

HWY_INLINE std::size_t keep_repeats(const Anchors& anchors, std::size_t count, Repeats& repeats) {
  const Words d;
  std::size_t kept = 0;
  for (std::size_t at = 1; at <= count; at += hn::Lanes(d)) {
    const auto position = hn::LoadU(d, &anchors.positions[at]);
    const auto distance = hn::LoadU(d, &anchors.hashes[at]);
    const auto reach = hn::Min(hn::Sub(position, hn::Set(d, kLookBack)), hn::Set(d, kFarthest));
    const auto in_reach = hn::Lt(hn::Sub(distance, hn::Set(d, 1)), reach);
    const auto gap = hn::Sub(position, hn::LoadU(d, &anchors.positions[at - 1]));
    const auto continues = hn::And(hn::Eq(distance, hn::LoadU(d, &anchors.hashes[at - 1])),
                                   hn::Le(gap, hn::Set(d, 4)));
    const auto keep = hn::And(hn::AndNot(continues, in_reach), hn::FirstN(d, count + 1 - at));
    hn::StoreU(hn::Compress(position, keep), d, &repeats.positions[kept]);
    hn::StoreU(hn::Compress(distance, keep), d, &repeats.distances[kept]);
    kept += hn::CountTrue(d, keep);
  }
  return kept;
}

HWY_INLINE char* write_literal_tag(char* out, std::uint32_t length) {
  const std::uint32_t last = length - 1;
  const int extra = length <= kLongestShortLiteral ? 0 : (std::bit_width(last) + 7) / 8;
  *out = static_cast<char>((extra == 0 ? last : kLongestShortLiteral - 1 + extra) << 2);
  store(out + 1, last);
  return out + 1 + extra;
}

HWY_NOINLINE char* write_long_literal(char* out, const char* text, std::uint32_t length) {
  return std::copy_n(text, length, write_literal_tag(out, length));
}

// Nothing, for a length of zero.
HWY_INLINE char* write_literal(char* out, const char* text, std::uint32_t length) {
  if (HWY_UNLIKELY(length > kLongestShortLiteral)) return write_long_literal(out, text, length);
  *out = static_cast<char>((length - 1) << 2);
  std::memcpy(out + 1, text, kSlackBytes);
  return out + length + (length != 0 ? 1 : 0);
}

HWY_INLINE char* write_copy(char* out, std::uint32_t distance, std::uint32_t length) {
  const std::uint32_t near = ((length - 4) << 2) + 1 + ((distance >> 3) & 0xE0);
  const std::uint32_t far = ((length - 1) << 2) + 2;
  const bool is_near = ((distance >> 11) | ((length - 4) >> 3)) == 0;
  store(out, (__builtin_unpredictable(is_near) ? near : far) | distance << 8);
  return out + 3 - (is_near ? 1 : 0);
}

// How many of 32 bytes are equal before the first that differs.
HWY_INLINE std::uint32_t equal_bytes(const char* a, const char* b) {
  const hn::CappedTag<std::uint8_t, 32> d;
  for (std::uint32_t at = 0; at < 32; at += hn::Lanes(d)) {
    const auto differs = hn::Ne(hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(a + at)),
                                hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(b + at)));
    if (HWY_LIKELY(!hn::AllFalse(d, differs))) return at + hn::FindKnownFirstTrue(d, differs);
  }
  return 32;
}

struct Progress {
  char* out;
  std::uint32_t done;  // The input before this is in the output.
};

HWY_NOINLINE Progress write_long_repeat(Progress progress, std::string_view text,
                                        std::uint32_t start, std::uint32_t end,
                                        std::uint32_t distance) {
  for (std::uint32_t more = 32; more == 32 && end < text.size(); end += more) {
    more = equal_bytes(text.data() + end, text.data() + end - distance);
  }
  end = std::min<std::uint32_t>(end, text.size());
  if (end < start + kShortestCopy) return progress;
  char* out = write_literal(progress.out, text.data() + progress.done, start - progress.done);
  for (; start < end; start += kLongestCopy) {
    out = write_copy(out, distance, std::min(end - start, kLongestCopy));
  }
  return {out, end};
}

HWY_INLINE Progress write_repeats(Progress progress, std::string_view input, const Repeats& repeats,
                                  std::size_t count) {
  const char* const text = input.data();
  const auto size = static_cast<std::uint32_t>(input.size());
  for (std::size_t at = 0; at < count; ++at) {
    const std::uint32_t position = repeats.positions[at];
    const std::uint32_t distance = repeats.distances[at];
    if (position + 16 < progress.done) continue;
    const char* const here = text + position;
    const char* const there = here - distance;
    const std::uint32_t ahead = equal_bytes(here, there);
    const std::uint32_t behind =
        std::countl_zero(load<std::uint64_t>(here - kLookBack) ^
                         load<std::uint64_t>(there - kLookBack)) / 8;
    const std::uint32_t start = std::max(position - behind, progress.done);
    const std::uint32_t end = std::min(position + ahead, size);
    if (HWY_UNLIKELY(ahead == 32)) {
      progress = write_long_repeat(progress, input, start, end, distance);
      continue;
    }
    // Written in any case, and kept only if it is long enough.
    const bool pays = end >= start + kShortestCopy;
    const std::uint32_t literal = __builtin_unpredictable(pays) ? start - progress.done : 0;
    char* const out = write_copy(write_literal(progress.out, text + progress.done, literal),
                                 distance, end - start);
    progress.out = __builtin_unpredictable(pays) ? out : progress.out;
    progress.done = __builtin_unpredictable(pays) ? end : progress.done;
  }
  return progress;
}

char* write_quick_snappy(char* out, std::string_view input) {
  const auto size = static_cast<std::uint32_t>(input.size());
  const int table_bits = std::clamp<int>(std::bit_width(size), 8, kMostTableBits);
  Buffer<std::uint32_t> table;
  std::fill_n(table.extend(std::size_t{1} << table_bits), std::size_t{1} << table_bits, 0);
  Anchors anchors;
  Repeats repeats;
  anchors.positions[0] = anchors.hashes[0] = 0;
  Progress progress{out, 0};
  for (std::uint32_t from = kLookBack; from + 4 < size; from = std::max(from + kStretch, progress.done)) {
    const std::size_t count = pick_anchors(input.data(), from, std::min(from + kStretch, size - 4), anchors);
    measure_distances(anchors, count, table.data(), table_bits);
    progress = write_repeats(progress, input, repeats, keep_repeats(anchors, count, repeats));
  }
  return write_literal(progress.out, input.data() + progress.done, size - progress.done);
}

}  // namespace cleave::columnar::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::columnar {

HWY_EXPORT(write_quick_snappy);

void put_quick_snappy(Bytes& out, std::string_view input) {
  put_varint(out, input.size());
  if (input.empty()) return;
  char* const room = out.room(input.size() + input.size() / 6 + kSlackBytes);
  out.end_at(HWY_DYNAMIC_DISPATCH(write_quick_snappy)(room, input));
}

void put_stored_snappy_header(Bytes& out, std::size_t size) {
  put_varint(out, size);
  if (size > 0) out.end_at(HWY_STATIC_DISPATCH(write_literal_tag)(out.room(5), size));
}

}  // namespace cleave::columnar
#endif
