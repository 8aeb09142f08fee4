// Shared by the kernels of this folder, which hold one cell in each 64-bit lane. Highway includes
// this file once for each instruction set, hence the toggling guard.
#if defined(CLEAVE_COLUMN_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CLEAVE_COLUMN_LANES_INL_H
#undef CLEAVE_COLUMN_LANES_INL_H
#else
#define CLEAVE_COLUMN_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "scan/cells.h"

HWY_BEFORE_NAMESPACE();
namespace cleave::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using WordTag = hn::CappedTag<std::uint64_t, 8>;
using Words = hn::Vec<WordTag>;
using Flags = hn::Mask<WordTag>;
constexpr WordTag kWords;
constexpr hn::RebindToSigned<WordTag> kSigned;
constexpr hn::Repartition<std::uint8_t, WordTag> kBytes;
constexpr hn::Repartition<std::int8_t, WordTag> kSignedBytes;
constexpr hn::Repartition<std::int16_t, WordTag> kShorts;
constexpr hn::Repartition<std::int32_t, WordTag> kInts;
constexpr hn::Repartition<std::uint32_t, WordTag> kHalves;
constexpr std::size_t kCellsPerVector = hn::MaxLanes(kWords);
constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;

HWY_INLINE Words word(std::uint64_t value) { return hn::Set(kWords, value); }

template <typename Vector>
HWY_INLINE Words as_words(Vector vector) {
  return hn::BitCast(kWords, vector);
}
HWY_INLINE auto as_bytes(Words words) { return hn::BitCast(kBytes, words); }
HWY_INLINE auto as_signed(Words words) { return hn::BitCast(kSigned, words); }

/// Compares as signed numbers, since older instruction sets have no unsigned comparison.
HWY_INLINE Flags less(Words a, Words b) {
  return hn::RebindMask(kWords, hn::Lt(as_signed(a), as_signed(b)));
}

HWY_INLINE Words load_sizes(const std::uint32_t* sizes) {
  const auto marked = hn::LoadU(hn::Rebind<std::uint32_t, WordTag>(), sizes);
  return hn::And(hn::PromoteTo(kWords, marked), word(Cells::kLiteral - 1));
}

/// Some words of text for each cell of a group, laid out for vector loads. Copying them one by one
/// ahead of time is faster than the gather instructions of most CPUs.
template <std::size_t kWordCount>
class GroupText {
 public:
  HWY_INLINE void copy(std::size_t index, std::size_t cell, const char* from) {
    std::memcpy(&words_[index][cell], from, sizeof(std::uint64_t));
    asm("" ::: "memory");  // Keeps the compiler from turning the copies back into gathers.
  }

  [[nodiscard]] HWY_INLINE Words load(std::size_t index, std::size_t cell) const {
    return hn::Load(kWords, &words_[index][cell]);
  }

 private:
  alignas(64) std::array<std::array<std::uint64_t, Cells::kGroup>, kWordCount> words_;
};

/// Multiplies the low 32 bits of each lane.
HWY_INLINE Words multiply(Words words, std::uint32_t factor) {
  return hn::MulEven(hn::BitCast(kHalves, words), hn::Set(kHalves, factor));
}

/// Joins digits in twos: the bytes 1 2 3 4 5 6 7 8 become the 16-bit numbers 12 34 56 78.
HWY_INLINE Words join_pairs(Words digits) {
  return as_words(hn::SatWidenMulPairwiseAdd(
      kShorts, as_bytes(digits), hn::BitCast(kSignedBytes, word(0x010a'010a'010a'010a))));
}

/// Turns the 16-bit numbers w x y z into the 32-bit numbers `a*w + b*x` and `c*y + d*z`.
HWY_INLINE Words weighted_sums(Words pairs, std::uint64_t a, std::uint64_t b, std::uint64_t c,
                               std::uint64_t d) {
  const Words weights = word(a | b << 16 | c << 32 | d << 48);
  return as_words(
      hn::WidenMulPairwiseAdd(kInts, hn::BitCast(kShorts, pairs), hn::BitCast(kShorts, weights)));
}

/// Nonzero in each byte that is above its limit.
HWY_INLINE Words excess(Words bytes, Words limits) {
  return as_words(hn::SaturatedSub(as_bytes(bytes), as_bytes(limits)));
}

}  // namespace cleave::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
