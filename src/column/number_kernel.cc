#include <algorithm>
#include <array>
#include <cstdint>

#include "column/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "column/number_kernel.cc"
#include <hwy/foreach_target.h>

#include "column/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cleave::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::Rebind<double, WordTag> kReals;
using Reals = hn::Vec<decltype(kReals)>;

template <typename Number, std::size_t kCount>
constexpr std::array<Number, 32> powers_of_ten() {
  std::array<Number, 32> powers{1};
  for (std::size_t at = 1; at < powers.size(); ++at)
    powers[at] = at < kCount ? powers[at - 1] * 10 : 1;
  return powers;
}
constexpr auto kWholePowers = powers_of_ten<std::uint64_t, 19>();
constexpr auto kExactPowers = powers_of_ten<double, 23>();

/// The entries of `table` at `places`. `kIsShort` promises that only the first 16 matter.
template <bool kIsShort, typename Tag>
HWY_INLINE auto look_up(Tag tag, const std::array<hn::TFromD<Tag>, 32>& table, Words places) {
  if constexpr (kIsShort && kCellsPerVector == 8) {
    return hn::TwoTablesLookupLanes(tag, hn::LoadU(tag, table.data()), hn::LoadU(tag, &table[8]),
                                    hn::IndicesFromVec(tag, as_signed(hn::And(places, word(15)))));
  } else {
    return hn::GatherIndex(tag, table.data(), as_signed(hn::And(places, word(31))));
  }
}

/// Numbers taken apart: each is `digits` over ten to `scale`.
struct Decimals {
  Words digits;
  Words scale;
  Words whole_digits;  ///< Before the mark.
  Words last_digit;
  Flags negative;
  Flags valid;
};

/// Copies each lane's low byte to all of its bytes.
HWY_INLINE auto spread(Words words) {
  const Words lane_starts = hn::Mul(hn::And(hn::Iota(kWords, 0), word(1)), word(8 * kEachByte));
  return hn::TableLookupBytes(as_bytes(words), as_bytes(lane_starts));
}

/// How far each byte of word `index` is from the end of the text; 1 for the last.
HWY_INLINE auto distances(std::size_t index) {
  return as_bytes(word(0x0102'0304'0506'0708 + 8 * index * kEachByte));
}

/// `head` is each number's first word of text, and `tail` its last words, from the end backwards,
/// so that units line up with units. The digits before the decimal mark move over it:
///   text      -12.75
///   loaded  ..-12.75
///   masked  00012.75
///   closed  00001275   scale 2
template <std::size_t kWordCount, bool kHasMark>
HWY_INLINE Decimals split(Words head, const Words* tail, Words sizes, const NumberJob& job) {
  const Flags negative = hn::Eq(hn::And(head, word(0xff)), word('-'));
  const Words length = hn::MaskedSubOr(sizes, negative, sizes, word(1));
  Flags valid = hn::And(less(word(0), length), less(sizes, word(8 * kWordCount + 1)));
  if (job.lossless) {
    const Words start = hn::IfThenElse(negative, hn::ShiftRight<8>(head), head);
    const Flags leading_zero = hn::Eq(hn::And(start, word(0xf0ff)), word(0x3030));
    valid = hn::AndNot(hn::And(leading_zero, less(word(1), length)), valid);
  }

  std::array<Words, kWordCount + 1> parts;
  parts[kWordCount] = word(0);
  const std::uint8_t mark = job.mark == 0 ? 0xff : job.mark;  // No valid text has 0xff.
  Words mark_distance = word(0);
  for (std::size_t at = 0; at < kWordCount; ++at) {
    const auto digits = hn::IfThenElseZero(hn::Le(distances(at), spread(length)),
                                           as_bytes(hn::Xor(tail[at], word('0' * kEachByte))));
    parts[at] = as_words(digits);
    if constexpr (kHasMark) {
      const auto marks = hn::Eq(digits, hn::Set(kBytes, mark ^ '0'));
      mark_distance = hn::Add(mark_distance, hn::SumsOf8(hn::IfThenElseZero(marks, distances(at))));
    }
  }

  Decimals number{word(0), word(0), length, word(0), negative, valid};
  if constexpr (kHasMark) {
    // Without a mark, this wraps to 255 and nothing moves. With two marks, one remains and fails
    // the test for digits.
    const Words scale = hn::Sub(mark_distance, word(1));
    for (std::size_t at = 0; at < kWordCount; ++at) {
      const Words moved = hn::Or(hn::ShiftLeft<8>(parts[at]), hn::ShiftRight<56>(parts[at + 1]));
      parts[at] = as_words(hn::IfThenElse(hn::Gt(distances(at), spread(scale)), as_bytes(moved),
                                          as_bytes(parts[at])));
    }
    number.scale = hn::IfThenZeroElse(less(scale, word(0)), scale);
    number.whole_digits = hn::Sub(length, mark_distance);
    number.valid =
        hn::And(hn::And(valid, hn::Ne(scale, word(0))), less(word(0), number.whole_digits));
  }
  Words bad_bytes = word(0);
  for (std::size_t at = 0; at < kWordCount; ++at) {
    bad_bytes = hn::Or(bad_bytes, excess(parts[at], word(9 * kEachByte)));
    const Words fours = weighted_sums(join_pairs(parts[at]), 100, 1, 100, 1);
    Words value = hn::Add(multiply(fours, 10'000), hn::ShiftRight<32>(fours));
    if (at == 2) number.valid = hn::And(number.valid, less(value, word(922)));  // Below 2^63.
    if (at > 0) value = multiply(value, 100'000'000);
    if (at > 1) value = hn::Mul(value, word(100'000'000));
    number.digits = hn::Add(number.digits, value);
  }
  number.last_digit = hn::ShiftRight<56>(parts[0]);
  number.valid = hn::And(number.valid, hn::Eq(bad_bytes, word(0)));
  return number;
}

HWY_INLINE Words with_sign(Words magnitude, Flags negative) {
  return hn::MaskedSubOr(magnitude, negative, word(0), magnitude);
}

HWY_INLINE Words to_scaled(Decimals& number, const NumberJob& job) {
  const Words missing = hn::Sub(word(job.scale), number.scale);
  number.valid = hn::And(number.valid, less(missing, word(16)));
  const Words most_whole = word(std::min(job.precision, 18) - job.scale);
  number.valid = hn::AndNot(hn::Or(less(missing, word(0)), less(most_whole, number.whole_digits)),
                            number.valid);
  const Words power = look_up<true>(kWords, kWholePowers, missing);
  return with_sign(hn::Mul(number.digits, power), number.negative);
}

HWY_INLINE Flags below(Reals a, Reals b) { return hn::RebindMask(kWords, hn::Lt(a, b)); }

/// Corrects `quotient` for numbers of more than 15 digits, which a double does not hold exactly.
/// A fused multiply gives the remainder, and that tells whether the result is the nearest double,
/// and whether printing it would give these digits again. `certain` omits close calls.
HWY_INLINE Reals refine(const Decimals& number, Reals power, Reals quotient, bool lossless,
                        Flags& certain) {
  const auto real = [](double value) { return hn::Set(kReals, value); };
  const Reals high = hn::ConvertTo(kReals, as_signed(number.digits));
  const Reals low =
      hn::ConvertTo(kReals, hn::Sub(as_signed(number.digits), hn::ConvertTo(kSigned, high)));
  const Reals first_remainder = hn::Add(hn::NegMulAdd(quotient, power, high), low);
  const Reals value = hn::Add(quotient, hn::Div(first_remainder, power));
  const Reals remainder = hn::NegMulAdd(hn::Sub(value, quotient), power, first_remainder);

  // Half the gap to the next double, in units of the last digit. Powers of two are left out, since
  // the gap below them is smaller.
  const Words binade = hn::And(as_words(value), word(0x7ff0'0000'0000'0000));
  const Reals half_gap = hn::Mul(hn::BitCast(kReals, binade), hn::Mul(power, real(0x1p-53)));
  certain = hn::And(below(hn::Abs(remainder), hn::Mul(half_gap, real(0.999'999))),
                    hn::Ne(binade, as_words(value)));
  if (lossless) {
    // Sixteen digits must be the shortest spelling: no multiple of ten may read as this double.
    const Reals past_ten = hn::Sub(hn::ConvertTo(kReals, as_signed(number.last_digit)), remainder);
    const Reals to_ten = hn::Min(hn::Abs(past_ten), hn::Sub(real(10), past_ten));
    const Flags is_long_or_shortest = hn::Or(less(word(kWholePowers[16] - 1), number.digits),
                                             below(hn::Mul(half_gap, real(1.000'001)), to_ten));
    certain =
        hn::And(hn::And(certain, is_long_or_shortest), below(hn::Abs(remainder), real(0.499'999)));
  }
  return value;
}

template <std::size_t kWordCount, bool kHasExponent>
HWY_INLINE Words to_double(Decimals& number, const NumberJob& job) {
  Words places = number.scale;
  if constexpr (kHasExponent) places = as_words(hn::Abs(as_signed(places)));
  number.valid = hn::And(number.valid, less(places, word(23)));
  // Up to 15 digits and up to 10^22, both operands are exact and so the result is the nearest.
  const Reals power = look_up<(kWordCount < 3)>(kReals, kExactPowers, places);
  const Reals digits = hn::ConvertTo(kReals, as_signed(number.digits));
  Reals value = hn::Div(digits, power);
  const Flags grows = less(number.scale, word(0));
  if constexpr (kHasExponent) {
    value = hn::IfThenElse(hn::RebindMask(kReals, grows), hn::Mul(digits, power), value);
  }
  if constexpr (kWordCount > 1) {
    const Flags is_short = less(number.digits, word(kWholePowers[15]));
    Flags certain = is_short;
    if (HWY_NATIVE_FMA && !hn::AllTrue(kWords, hn::Or(is_short, hn::Not(number.valid)))) {
      const Reals refined = refine(number, power, value, job.lossless, certain);
      value = hn::IfThenElse(hn::RebindMask(kReals, is_short), value, refined);
      certain = hn::Or(is_short, hn::AndNot(grows, certain));
    }
    number.valid = hn::And(number.valid, certain);
  }
  return hn::Or(as_words(value), hn::IfThenElseZero(number.negative, word(1ULL << 63)));
}

/// Takes a final `e+05` or `E-12` off `sizes` and the words of `ends`, and returns its value.
HWY_INLINE Words take_exponent(std::array<Words, 4>& ends, Words& sizes) {
  const Words tail = hn::ShiftRight<32>(ends[0]);
  const Words digits = hn::Xor(hn::ShiftRight<16>(tail), word(0x3030));
  const Words lead = hn::Or(hn::And(tail, word(0xffff)), word(0x20));
  const Flags down = hn::Eq(lead, word('e' | '-' << 8));
  const Flags found =
      hn::And(hn::And(hn::Or(down, hn::Eq(lead, word('e' | '+' << 8))), less(word(4), sizes)),
              hn::Eq(excess(digits, word(0x0909)), word(0)));
  sizes = hn::MaskedSubOr(sizes, found, sizes, word(4));
  for (std::size_t at = 0; at + 1 < ends.size(); ++at) {
    const Words moved = hn::Or(hn::ShiftLeft<32>(ends[at]), hn::ShiftRight<32>(ends[at + 1]));
    ends[at] = hn::IfThenElse(found, moved, ends[at]);
  }
  return hn::IfThenElseZero(found, with_sign(join_pairs(digits), down));
}

template <NumberJob::Kind kKind, std::size_t kWordCount>
void convert(const Cells& cells, const NumberJob job, std::uint64_t* values, std::uint64_t* done) {
  constexpr bool kHasExponent = kKind == NumberJob::kDoubleWithExponent;
  const char* text = cells.text->data();
  const std::uint32_t* all_begins = cells.begins.data();
  const std::uint32_t* all_sizes = cells.sizes.data();
  const std::size_t count = cells.count;
  // A number of one word is just `head`, shifted. An exponent needs half a word more.
  constexpr std::size_t kTailCount = kWordCount == 1 ? 0 : kWordCount + (kHasExponent ? 1 : 0);
  GroupText<kTailCount + 1> words;
  for (std::size_t group = 0; group < count; group += Cells::kGroup) {
    HWY_UNROLL(4)
    for (std::size_t cell = 0; cell < Cells::kGroup; ++cell) {
      const char* begin = text + all_begins[group + cell];
      const char* end = begin + (all_sizes[group + cell] & ~Cells::kLiteral);
      words.copy(kTailCount, cell, begin);
      for (std::size_t at = 0; at < kTailCount; ++at) words.copy(at, cell, end - 8 * (at + 1));
    }
    std::uint64_t converted = 0;
    const std::size_t end = std::min(count, group + Cells::kGroup);
    for (std::size_t row = group; row < end; row += kCellsPerVector) {
      Words sizes = load_sizes(all_sizes + row);
      const Words head = words.load(kTailCount, row - group);
      std::array<Words, 4> tail;
      tail[0] = hn::Shl(head, hn::And(hn::Sub(word(64), hn::ShiftLeft<3>(sizes)), word(63)));
      for (std::size_t at = 0; at < kTailCount; ++at) tail[at] = words.load(at, row - group);
      const Words exponent = kHasExponent ? take_exponent(tail, sizes) : word(0);
      Decimals number = split<kWordCount, kKind != NumberJob::kLong>(head, tail.data(), sizes, job);
      Words value;
      if constexpr (kKind == NumberJob::kLong) {
        number.valid =
            hn::AndNot(hn::And(number.negative, hn::Eq(number.digits, word(0))), number.valid);
        value = with_sign(number.digits, number.negative);
      } else if constexpr (kKind == NumberJob::kScaled) {
        value = to_scaled(number, job);
      } else {
        number.scale = hn::Sub(number.scale, exponent);
        value = to_double<kWordCount, kHasExponent>(number, job);
      }
      hn::StoreU(hn::IfThenElseZero(number.valid, value), kWords, values + row);
      converted |= hn::BitsFromMask(kWords, number.valid) << (row - group);
    }
    *done++ = converted;
  }
}

template <NumberJob::Kind kKind>
void convert_by_size(const Cells& cells, const NumberJob& job, std::uint64_t* values,
                     std::uint64_t* done) {
  if (job.longest <= 8) return convert<kKind, 1>(cells, job, values, done);
  if (job.longest <= 16) return convert<kKind, 2>(cells, job, values, done);
  convert<kKind, 3>(cells, job, values, done);
}

void convert_numbers(const Cells& cells, const NumberJob& job, void* out, std::uint64_t* done) {
  auto* values = static_cast<std::uint64_t*>(out);
  switch (job.kind) {
    case NumberJob::kLong:
      return convert_by_size<NumberJob::kLong>(cells, job, values, done);
    case NumberJob::kScaled:
      return convert_by_size<NumberJob::kScaled>(cells, job, values, done);
    case NumberJob::kDouble:
      return convert_by_size<NumberJob::kDouble>(cells, job, values, done);
    case NumberJob::kDoubleWithExponent:
      return convert<NumberJob::kDoubleWithExponent, 3>(cells, job, values, done);
  }
}

}  // namespace
}  // namespace cleave::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::kernels {

HWY_EXPORT(convert_numbers);

void convert_numbers(const Cells& cells, const NumberJob& job, void* values, std::uint64_t* done) {
  HWY_DYNAMIC_DISPATCH(convert_numbers)(cells, job, values, done);
}

}  // namespace cleave::kernels
#endif
