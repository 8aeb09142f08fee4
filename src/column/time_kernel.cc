#include <array>
#include <cstdint>

#include "column/kernels.h"
#include "core/load_word.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "column/time_kernel.cc"
#include <hwy/foreach_target.h>

#include "column/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cleave::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Words repeat_eight(const std::uint8_t* bytes) {
  return word(load_word(reinterpret_cast<const char*>(bytes)));
}

/// A shuffle that takes, from word `from` of the text, the digits of word `to` of the time.
HWY_INLINE Words shuffle_for(const TimeShape& shape, std::size_t from, std::size_t to) {
  std::array<std::uint8_t, 16> places{};
  for (std::size_t at = 0; at < places.size(); ++at) {
    const std::uint8_t source = shape.sources[8 * to + at % 8];
    places[at] = source / 8 == from ? source % 8 + at / 8 * 8 : 0x80;
  }
  return as_words(hn::LoadDup128(kBytes, places.data()));
}

HWY_INLINE Words pair_at(Words pairs, int index) {
  return hn::And(hn::ShiftRightSame(pairs, 16 * index), word(0xffff));
}

/// Days since 1970. Years are counted from March, which puts the leap day last.
HWY_INLINE Words to_days(Words pairs, Flags& valid) {
  const Words month = pair_at(pairs, 2);
  const Words day = hn::ShiftRight<48>(pairs);
  const Words civil_year = weighted_sums(pairs, 100, 1, 0, 0);
  // The constant has two bits for each month: its days beyond 28. The 29th of February is left to
  // the caller.
  const Words spare_days =
      hn::And(hn::Shr(word(0x3bb'eecc), hn::And(hn::Add(month, month), word(63))), word(3));
  const Flags has_zero = hn::Eq(hn::Min(hn::Min(month, day), civil_year), word(0));
  valid = hn::And(hn::AndNot(has_zero, valid),
                  hn::And(less(month, word(13)), less(day, hn::Add(spare_days, word(29)))));

  const Flags is_early = less(month, word(3));
  const Words year = hn::MaskedSubOr(civil_year, is_early, civil_year, word(1));
  const Words from_march = hn::Sub(hn::MaskedAddOr(month, is_early, month, word(12)), word(3));
  const Words centuries = hn::ShiftRight<19>(multiply(year, 5243));
  const Words before_year = hn::Add(hn::Sub(hn::ShiftRight<2>(multiply(year, 1461)), centuries),
                                    hn::ShiftRight<2>(centuries));
  const Words before_month = hn::ShiftRight<5>(hn::Add(multiply(from_march, 979), word(15)));
  return hn::Sub(hn::Add(hn::Add(before_year, before_month), day), word(719'469));
}

template <std::size_t kWordCount, bool kAsDays>
void convert(const Cells& cells, const TimeShape& shape, std::uint64_t* values,
             std::uint64_t* done) {
  constexpr std::size_t kOutputs = kAsDays ? 1 : 3;
  std::array<Words, kWordCount> patterns;
  std::array<Words, kWordCount> slacks;
  std::array<std::array<Words, kOutputs>, kWordCount> shuffles;
  for (std::size_t from = 0; from < kWordCount; ++from) {
    patterns[from] = repeat_eight(&shape.pattern[8 * from]);
    slacks[from] = repeat_eight(&shape.slack[8 * from]);
    for (std::size_t to = 0; to < kOutputs; ++to) shuffles[from][to] = shuffle_for(shape, from, to);
  }
  const char* text = cells.text->data();
  const std::uint32_t* all_begins = cells.begins.data();
  const std::uint32_t* all_sizes = cells.sizes.data();
  const Words size = word(shape.size);
  const bool is_west = shape.is_west;
  GroupText<kWordCount> group;

  for (std::size_t row = 0, count = cells.count; row < count; row += kCellsPerVector) {
    const std::size_t cell = row % Cells::kGroup;
    HWY_UNROLL(4)
    for (std::size_t ahead = 0; cell == 0 && ahead < Cells::kGroup; ++ahead) {
      const char* start = text + all_begins[row + ahead];
      for (std::size_t from = 0; from < kWordCount; ++from)
        group.copy(from, ahead, start + 8 * from);
    }
    Words bad_bytes = hn::Xor(load_sizes(all_sizes + row), size);
    std::array<Words, 3> digits{word(0), word(0), word(0)};
    for (std::size_t from = 0; from < kWordCount; ++from) {
      const Words bytes = hn::Xor(group.load(from, cell), patterns[from]);
      bad_bytes = hn::Or(bad_bytes, excess(bytes, slacks[from]));
      for (std::size_t to = 0; to < kOutputs; ++to) {
        digits[to] = hn::Or(digits[to], hn::TableLookupBytesOr0(bytes, shuffles[from][to]));
      }
    }
    const Words clock = join_pairs(digits[1]);
    const Words fraction = join_pairs(digits[2]);
    bad_bytes = hn::Or3(bad_bytes, excess(clock, word(0x0012'003b'003b'0017)),
                        excess(fraction, word(0x003b'0063'0063'0063)));
    Flags valid = hn::Eq(bad_bytes, word(0));
    Words value = to_days(join_pairs(digits[0]), valid);
    if constexpr (!kAsDays) {
      const Words offset =
          hn::Add(multiply(pair_at(clock, 3), 3600), multiply(pair_at(fraction, 3), 60));
      const Words local =
          hn::Add(hn::Add(weighted_sums(clock, 3600, 60, 0, 0), pair_at(clock, 2)),
                  as_words(hn::MulEven(hn::BitCast(kInts, value), hn::Set(kInts, 86'400))));
      const Words seconds = is_west ? hn::Add(local, offset) : hn::Sub(local, offset);
      const Words micros =
          hn::Add(weighted_sums(fraction, 10'000, 100, 0, 0), pair_at(fraction, 2));
      value = hn::Add(hn::Mul(seconds, word(1'000'000)), micros);
    }
    hn::StoreU(hn::IfThenElse(valid, value, hn::LoadU(kWords, values + row)), kWords, values + row);
    done[row / Cells::kGroup] |= hn::BitsFromMask(kWords, valid) << cell;
  }
}

void convert_times(const Cells& cells, const TimeShape& shape, std::int64_t* out,
                   std::uint64_t* done) {
  auto* values = reinterpret_cast<std::uint64_t*>(out);
  if (shape.as_days) return convert<2, true>(cells, shape, values, done);
  if (shape.size <= 24) return convert<3, false>(cells, shape, values, done);
  convert<5, false>(cells, shape, values, done);
}

}  // namespace
}  // namespace cleave::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::kernels {

HWY_EXPORT(convert_times);

void convert_times(const Cells& cells, const TimeShape& shape, std::int64_t* values,
                   std::uint64_t* done) {
  HWY_DYNAMIC_DISPATCH(convert_times)(cells, shape, values, done);
}

}  // namespace cleave::kernels
#endif
