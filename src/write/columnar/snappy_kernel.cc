// Compresses a kilobyte at a time, in passes that hardly branch on the data:
//
//   1. Pick anchors: the positions whose next four bytes have a low hash. The choice depends on
//      content alone, so a match has its anchors where the original has them.
//   2. Swap each anchor into a hash table, which yields the distance to its last occurrence.
//   3. Keep the anchors that occurred before, except those that continue the previous one.
//   4. Extend each into a match, by comparing the bytes around it.
//   5. Choose matches that do not overlap, work out their tags, and write them.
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

constexpr std::uint32_t kSliceBytes = 1024;
constexpr std::uint32_t kMostLanes = 16;
constexpr std::uint32_t kLookBack = 8;
constexpr std::uint32_t kLookAhead = 24;
constexpr std::uint32_t kMayBeLonger = 1U << 31;
constexpr std::uint32_t kFarthest = 0xFFFF;
constexpr std::uint32_t kShortestCopy = 4;
constexpr std::uint32_t kLongestCopy = 64;
constexpr std::uint32_t kLongestShortLiteral = 60;
constexpr std::uint32_t kAnchorHashes = 0xFFFFFFFF / 5 * 2;  // Two positions in five.
constexpr int kMostTableBits = 14;

using Words = hn::CappedTag<std::uint32_t, kMostLanes>;
using List = std::array<std::uint32_t, kSliceBytes + 2 * kMostLanes>;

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

struct Matches {
  List starts;  // At first the anchors.
  List ends;
  List distances;
  List resumes;  // The end of the last chosen match before this one.
};

/// A sequence is a literal, which may be empty, and then a copy up to the next sequence's start.
struct Sequences {
  List starts;
  List literal_lengths;
  List copies;  // The encoded copy, with its size in the high byte. That is 0 for a long sequence.
};

HWY_INLINE std::size_t keep_matches(const Anchors& anchors, std::size_t count, Matches& matches) {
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
    hn::StoreU(hn::Compress(position, keep), d, &matches.starts[kept]);
    hn::StoreU(hn::Compress(distance, keep), d, &matches.distances[kept]);
    kept += hn::CountTrue(d, keep);
  }
  return kept;
}

// A bit for each of 32 bytes that differs.
HWY_INLINE std::uint32_t differences(const char* a, const char* b) {
  const hn::CappedTag<std::uint8_t, 32> d;
  std::uint32_t bits = 0;
  for (std::uint32_t at = 0; at < 32; at += hn::Lanes(d)) {
    const auto differs = hn::Ne(hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(a + at)),
                                hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(b + at)));
    bits |= hn::BitsFromMask(d, differs) << at;
  }
  return bits;
}

// Extends each anchor by up to `kLookBack` and `kLookAhead` bytes. A match that is too short, or
// that the next one covers, is dropped by setting its end to zero.
HWY_INLINE void extend_matches(std::string_view text, Matches& matches, std::size_t count) {
#pragma GCC unroll 4
  for (std::size_t at = 0; at < count; ++at) {
    const char* const here = text.data() + matches.starts[at] - kLookBack;
    matches.ends[at] = differences(here, here - matches.distances[at]);
  }
  const Words d;
  for (std::size_t at = 0; at < count; at += hn::Lanes(d)) {
    const auto anchor = hn::LoadU(d, &matches.starts[at]);
    const auto bits = hn::LoadU(d, &matches.ends[at]);
    const auto behind =
        hn::Min(hn::LeadingZeroCount(hn::ShiftLeft<kLookAhead>(bits)), hn::Set(d, kLookBack));
    const auto ahead = hn::TrailingZeroCount(hn::ShiftRight<kLookBack>(bits));
    const auto end = hn::Add(anchor, hn::Min(ahead, hn::Set(d, kLookAhead)));
    const auto may_be_longer =
        hn::IfThenElseZero(hn::Ge(ahead, hn::Set(d, kLookAhead)), hn::Set(d, kMayBeLonger));
    hn::StoreU(hn::Sub(anchor, behind), d, &matches.starts[at]);
    hn::StoreU(hn::Or(hn::Min(end, hn::Set(d, text.size())), may_be_longer), d, &matches.ends[at]);
  }
  matches.ends[count] = 0;
  for (std::size_t at = 0; at < count; at += hn::Lanes(d)) {
    const auto start = hn::LoadU(d, &matches.starts[at]);
    const auto end = hn::LoadU(d, &matches.ends[at]);
    const auto is_covered =
        hn::And(hn::Le(hn::LoadU(d, &matches.starts[at + 1]), hn::Add(start, hn::Set(d, 1))),
                hn::Gt(hn::LoadU(d, &matches.ends[at + 1]), end));
    const auto is_short = hn::Lt(hn::AndNot(hn::Set(d, kMayBeLonger), end),
                                 hn::Add(start, hn::Set(d, kShortestCopy)));
    hn::StoreU(hn::IfThenZeroElse(hn::Or(is_covered, is_short), end), d, &matches.ends[at]);
  }
}

HWY_INLINE std::uint32_t true_end(std::string_view text, std::uint32_t end,
                                  std::uint32_t distance) {
  for (std::uint32_t more = 32; more == 32 && end < text.size(); end += more) {
    more = std::countr_zero(differences(text.data() + end, text.data() + end - distance));
  }
  return std::min<std::uint32_t>(end, text.size());
}

// Chooses each match that reaches far enough past the last chosen one. Returns where the last ends.
HWY_INLINE std::uint32_t choose_matches(std::string_view text, Matches& matches, std::size_t count,
                                        std::uint32_t done) {
  for (std::size_t at = 0; at < count; ++at) {
    std::uint32_t end = matches.ends[at];
    if (HWY_UNLIKELY(end >= kMayBeLonger)) {
      end -= kMayBeLonger;
      if (end >= done) end = true_end(text, end, matches.distances[at]);
    }
    matches.resumes[at] = done;
    done = __builtin_unpredictable(end >= done + kShortestCopy) ? end : done;
  }
  return matches.resumes[count] = done;
}

// A short copy from nearby takes two bytes and any other three:
//   distance << 8 | (distance >> 8) << 5 | (length - 4) << 2 | 1
//   distance << 8 | (length - 1) << 2 | 2
HWY_INLINE std::size_t plan_sequences(const Matches& matches, std::size_t count,
                                      Sequences& sequences) {
  const Words d;
  const auto all = [&](std::uint32_t value) HWY_ATTR { return hn::Set(d, value); };
  std::size_t kept = 0;
  for (std::size_t at = 0; at < count; at += hn::Lanes(d)) {
    const auto resume = hn::LoadU(d, &matches.resumes[at]);
    const auto end = hn::LoadU(d, &matches.resumes[at + 1]);
    const auto start = hn::Max(hn::LoadU(d, &matches.starts[at]), resume);
    const auto distance = hn::LoadU(d, &matches.distances[at]);
    const auto length = hn::Sub(end, start);
    const auto literal = hn::Sub(start, resume);
    const auto near =
        hn::Add(hn::And(hn::ShiftRight<3>(distance), all(0xE0)), all((2 << 24) - 16 + 1));
    const auto is_near = hn::And(hn::Lt(distance, all(2048)), hn::Lt(length, all(12)));
    const auto tag =
        hn::Add(hn::ShiftLeft<2>(length), hn::IfThenElse(is_near, near, all((3 << 24) - 4 + 2)));
    const auto is_long =
        hn::Or(hn::Gt(length, all(kLongestCopy)), hn::Gt(literal, all(kLongestShortLiteral)));
    const auto copy = hn::Or(hn::ShiftLeft<8>(distance), hn::IfThenZeroElse(is_long, tag));
    const auto keep = hn::And(hn::Ne(end, resume), hn::FirstN(d, count - at));
    hn::StoreU(hn::Compress(resume, keep), d, &sequences.starts[kept]);
    hn::StoreU(hn::Compress(literal, keep), d, &sequences.literal_lengths[kept]);
    hn::StoreU(hn::Compress(copy, keep), d, &sequences.copies[kept]);
    kept += hn::CountTrue(d, keep);
  }
  sequences.starts[kept] = matches.resumes[count];
  return kept;
}

HWY_INLINE char* write_literal_tag(char* out, std::uint32_t length) {
  const std::uint32_t last = length - 1;
  const int extra = length <= kLongestShortLiteral ? 0 : (std::bit_width(last) + 7) / 8;
  *out = static_cast<char>((extra == 0 ? last : kLongestShortLiteral - 1 + extra) << 2);
  store(out + 1, last);
  return out + 1 + extra;
}

HWY_INLINE char* write_literal(char* out, std::string_view text) {
  if (text.empty()) return out;
  return std::copy_n(text.data(), text.size(), write_literal_tag(out, text.size()));
}

HWY_NOINLINE char* write_long_sequence(char* out, const char* text, const Sequences& sequences,
                                       std::size_t at) {
  out = write_literal(out, {text + sequences.starts[at], sequences.literal_lengths[at]});
  const std::uint32_t end = sequences.starts[at + 1];
  for (std::uint32_t start = sequences.starts[at] + sequences.literal_lengths[at]; start < end;
       start += kLongestCopy, out += 3) {
    store(out, sequences.copies[at] | (std::min(end - start, kLongestCopy) - 1) << 2 | 2);
  }
  return out;
}

HWY_INLINE char* write_sequences(char* out, const char* text, const Sequences& sequences,
                                 std::size_t count) {
  for (std::size_t at = 0; at < count; ++at) {
    const std::uint32_t copy = sequences.copies[at];
    const std::uint32_t length = sequences.literal_lengths[at];
    if (HWY_UNLIKELY(copy >> 24 == 0)) {
      out = write_long_sequence(out, text, sequences, at);
      continue;
    }
    // Writing a fixed number of bytes avoids a branch on the length. The surplus is overwritten.
    const auto literal = load<std::array<char, kSlackBytes>>(text + sequences.starts[at]);
    *out = static_cast<char>((length - 1) << 2);
    store(out + 1, literal);
    out += length + (length != 0 ? 1 : 0);
    store(out, copy);
    out += copy >> 24;
  }
  return out;
}

char* write_quick_snappy(char* out, std::string_view text) {
  const auto size = static_cast<std::uint32_t>(text.size());
  const int table_bits = std::clamp<int>(std::bit_width(size) - 1, 8, kMostTableBits);
  Buffer<std::uint32_t> table;
  std::fill_n(table.extend(std::size_t{1} << table_bits), std::size_t{1} << table_bits, 0);
  Anchors anchors;
  Matches matches;
  Sequences sequences;
  anchors.positions[0] = anchors.hashes[0] = 0;
  std::uint32_t done = 0;
  for (std::uint32_t from = kLookBack; from + 4 < size; from = std::max(from + kSliceBytes, done)) {
    std::size_t count =
        pick_anchors(text.data(), from, std::min(from + kSliceBytes, size - 4), anchors);
    measure_distances(anchors, count, table.data(), table_bits);
    count = keep_matches(anchors, count, matches);
    extend_matches(text, matches, count);
    done = choose_matches(text, matches, count, done);
    out = write_sequences(out, text.data(), sequences, plan_sequences(matches, count, sequences));
  }
  return write_literal(out, text.substr(done));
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
