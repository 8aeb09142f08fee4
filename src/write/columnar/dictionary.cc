#include "write/columnar/dictionary.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <type_traits>

#include "write/columnar/numbers_kernel.h"

namespace cleave::columnar {
namespace {

constexpr std::size_t kFirstSlice = 128;
constexpr std::size_t kLargestSlice = 1024;
constexpr std::size_t kMostCollisionsPerValue = 16;
constexpr int kMostRangeMoves = 8;
constexpr std::size_t kKeyBytes = 16;
constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
constexpr std::uint64_t kOtherOddBits = 0xD6E8FEB86659FD93;

std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  const UInt128 product = UInt128{a ^ kOtherOddBits} * (b ^ kGoldenRatio);
  return (static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64)) *
         kGoldenRatio;
}

// The slot is taken from the high bits. Dense integers, the usual case, then never collide.
template <typename T>
std::uint64_t hash_number(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return mix(std::bit_cast<std::uint32_t>(value), 0);
  } else if constexpr (std::is_same_v<T, double>) {
    return mix(std::bit_cast<std::uint64_t>(value), 0);
  } else if constexpr (sizeof(T) > 8) {
    return mix(static_cast<std::uint64_t>(value), static_cast<std::uint64_t>(value >> 64));
  } else {
    return static_cast<std::uint64_t>(value) * kGoldenRatio;
  }
}

// Up to 16 bytes of a text that lies in a buffer with slack, and zeros after them.
std::array<std::uint64_t, 2> key_words(const char* text, std::size_t length) {
  static constexpr auto kOnesThenZeros = [] {
    std::array<unsigned char, 2 * kKeyBytes> bytes{};
    std::fill_n(bytes.begin(), kKeyBytes, 0xFF);
    return bytes;
  }();
  const unsigned char* const mask = &kOnesThenZeros[kKeyBytes - std::min(length, kKeyBytes)];
  return {load<std::uint64_t>(text) & load<std::uint64_t>(mask),
          load<std::uint64_t>(text + 8) & load<std::uint64_t>(mask + 8)};
}

std::uint64_t hash_text(std::array<std::uint64_t, 2> words, const char* text, std::size_t length) {
  std::uint64_t hash = mix(words[0] + length, words[1]);
  for (std::size_t at = kKeyBytes; at < length; at += kKeyBytes) {
    const char* const next = text + std::min(at, length - kKeyBytes);
    hash = mix(load<std::uint64_t>(next) + hash, load<std::uint64_t>(next + 8));
  }
  return hash;
}

// Compares two strings of equal length whose first `kKeyBytes` match.
bool tails_equal(const char* a, const char* b, std::size_t length) {
  if (length > 2 * kKeyBytes) return std::memcmp(a, b, length) == 0;
  return std::memcmp(a + length - kKeyBytes, b + length - kKeyBytes, kKeyBytes) == 0;
}

double share_of_run_starts(const std::uint32_t* indices, std::size_t count) {
  std::uint32_t starts = 1;
  for (std::size_t at = 1; at < count; ++at) starts += indices[at] != indices[at - 1] ? 1 : 0;
  return starts / static_cast<double>(count);
}

}  // namespace

// Grows the hash table for `more` entries. Collisions cost mispredicted branches, and a large table
// costs cache misses, so only a small table is kept very sparse.
template <typename Values>
void Dictionary<Values>::make_room(std::size_t more) {
  constexpr std::size_t kSmallTable = 1 << 14;
  const std::size_t count = entries_.size();
  const std::size_t least =
      std::max({count + count / 2 + 2 * more, 5 * count / 2, std::min(8 * count, kSmallTable)});
  if (slots_.size() >= least) return;
  const std::size_t size = std::bit_ceil(least);
  slots_.clear();
  std::uint32_t* const slots = slots_.extend(size);
  std::fill_n(slots, size, 0);
  const int shift = std::countl_zero(size) + 1;
  for (std::size_t index = 0; index < count; ++index) {
    std::size_t slot = 0;
    if constexpr (std::is_same_v<Values, Texts>) {
      const TextKey& key = keys_[index];
      const char* const text = entries_.content().data() + key.offset;
      slot = hash_text({key.low, key.high}, text, key.length) >> shift;
    } else {
      slot = hash_number(entries_[index]) >> shift;
    }
    for (; slots[slot] != 0; slot = (slot + 1) & (size - 1)) ++collisions_;
    slots[slot] = index + 1;
  }
}

// Replaces the hash slots in `indices` with dictionary indices. Most values are in their first
// slot, so that is prefetched and tried for 64 values without a branch, which overlaps the cache
// misses. The values that missed are then probed for, or inserted, one by one.
template <typename Values>
template <typename Key, typename Equals, typename Add>
void Dictionary<Values>::resolve(std::size_t count, std::uint32_t* indices, const Key* keys,
                                 Equals equals, Add add) {
  std::uint32_t* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  const bool is_first = entries_.empty();
  std::array<std::uint32_t, kLargestSlice> guesses;
  for (std::size_t at = 0; at < count; ++at) {
    guesses[at] = std::max(slots[indices[at]], 1U) - 1;
    __builtin_prefetch(keys + guesses[at]);
  }
  for (std::size_t first = 0; first < count; first += 64) {
    const std::size_t end = std::min(first + 64, count);
    std::uint64_t missed = ~std::uint64_t{0} >> (64 - (end - first));
    if (!is_first) {
      missed = 0;
      for (std::size_t at = end; at-- > first;) {
        const bool is_found = equals(at, guesses[at]);
        indices[at] = __builtin_unpredictable(is_found) ? guesses[at] : indices[at];
        missed = 2 * missed + (is_found ? 0 : 1);
      }
    }
    for (; missed != 0; missed &= missed - 1) {
      const std::size_t at = first + std::countr_zero(missed);
      std::size_t slot = indices[at];
      for (; slots[slot] != 0 && !equals(at, slots[slot] - 1); slot = (slot + 1) & mask)
        ++collisions_;
      if (slots[slot] == 0) {
        add(at);
        slots[slot] = entries_.size();
      }
      indices[at] = slots[slot] - 1;
    }
  }
}

template <typename Values>
void Dictionary<Values>::look_up(const Values& values, std::size_t first, std::size_t count,
                                 std::uint32_t* indices) {
  const int shift = std::countl_zero(slots_.size()) + 1;
  const auto* const next = values.data() + first;
  for (std::size_t at = 0; at < count; ++at) {
    indices[at] = hash_number(next[at]) >> shift;
    __builtin_prefetch(&slots_[indices[at]]);
  }
  const auto* const entries = entries_.room(count) - entries_.size();
  const auto equals = [=](std::size_t at, std::uint32_t index) {
    return std::memcmp(next + at, entries + index, sizeof *next) == 0;
  };
  resolve(count, indices, entries, equals, [&](std::size_t at) { entries_.push(next[at]); });
}

template <>
void Dictionary<Texts>::look_up(const Texts& values, std::size_t first, std::size_t count,
                                std::uint32_t* indices) {
  const int shift = std::countl_zero(slots_.size()) + 1;
  const char* const text = values.content().data();
  const std::int32_t* const lengths = values.lengths().data() + first;
  std::array<TextKey, kLargestSlice> next;
  auto offset = static_cast<std::uint32_t>(first == 0 ? 0 : text_offset_);
  for (std::size_t at = 0; at < count; offset += lengths[at++]) {
    const auto length = static_cast<std::uint32_t>(lengths[at]);
    const auto words = key_words(text + offset, length);
    next[at] = {words[0], words[1], length, offset};
    indices[at] = hash_text(words, text + offset, length) >> shift;
    __builtin_prefetch(&slots_[indices[at]]);
  }
  text_offset_ = offset;

  const TextKey* const keys = keys_.room(count) - keys_.size();
  const auto equals = [&, keys](std::size_t at, std::uint32_t index) {
    const TextKey& a = next[at];
    const TextKey& b = keys[index];
    const bool heads_equal = ((a.low ^ b.low) | (a.high ^ b.high) | (a.length ^ b.length)) == 0;
    if (a.length <= kKeyBytes) [[likely]] {
      return heads_equal;
    }
    return heads_equal &&
           tails_equal(text + a.offset, entries_.content().data() + b.offset, a.length);
  };
  resolve(count, indices, keys, equals, [&](std::size_t at) {
    TextKey key = next[at];
    const std::string_view added(text + key.offset, key.length);
    key.offset = entries_.content().size();
    keys_.push(key);
    entries_.push(added);
  });
}

// While a column's integers lie close together, an array indexed by value avoids hashing and
// comparing. The array is only a cache: new values still go into the hash table.
template <typename Values>
bool Dictionary<Values>::look_up_in_range(const Values& values, std::size_t first,
                                          std::size_t count, std::uint32_t* indices) {
  if constexpr (!std::is_same_v<Values, Numbers<std::int32_t>> &&
                !std::is_same_v<Values, Numbers<std::int64_t>>) {
    return false;
  } else {
    constexpr std::uint64_t kWidestRange = 1 << 14;
    constexpr std::uint16_t kUnknown = UINT16_MAX;
    const std::span next(values.data() + first, count);
    const auto range = range_of(next);
    const auto least = static_cast<std::uint64_t>(range.least);
    const std::uint64_t spread = static_cast<std::uint64_t>(range.most) - least;
    if (spread >= kWidestRange || entries_.size() + count >= kUnknown) return false;
    if (least - range_start_ >= by_value_.size() ||
        least + spread - range_start_ >= by_value_.size()) {
      if (++range_moves_ > kMostRangeMoves) return false;
      range_start_ = least - spread / 2 - 1;  // With a margin on both sides.
      by_value_.clear();
      std::fill_n(by_value_.extend(2 * spread + 3), 2 * spread + 3, kUnknown);
    }
    std::uint16_t* const table = by_value_.data();
    const std::uint64_t start = range_start_;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < count; ++at) {
      indices[at] = table[next[at] - start];
      if (indices[at] != kUnknown) [[likely]] {
        continue;
      }
      make_room(1);
      look_up(values, first + at, 1, indices + at);
      table[next[at] - start] = indices[at];
    }
    return true;
  }
}

// A dictionary of mostly distinct values saves less than its size suggests: the codec finds repeats
// too, and the values that repeat tend to be short.
template <typename Values>
bool Dictionary<Values>::saves_space(const DictionaryCosts& costs, double run_share) const {
  constexpr double kMostDistinctShare = 0.6;
  const double values = std::max(costs.expected_values, static_cast<double>(values_));
  const double distinct = estimate_.distinct_in(values);
  const double packed = std::log2(distinct) / 8;
  const double per_index = std::min(packed, run_share * (packed + 2));
  return distinct <= kMostDistinctShare * values &&
         distinct * costs.per_entry + values * per_index < values * costs.per_value_without;
}

template <typename Values>
bool Dictionary<Values>::encode(const Values& values, const DictionaryCosts& costs,
                                Buffer<std::uint32_t>& indices) {
  constexpr std::size_t kLargestBytes = 16 << 20;
  constexpr std::size_t kValuesPerNewEntry = 16;  // Slower growth needs no new estimate.
  const std::size_t entries_before = entries_.size();
  std::uint32_t* const out = indices.room(values.size());
  for (std::size_t done = 0; done < values.size();) {
    const std::size_t count =
        std::min(values.size() - done, std::clamp(values_ / 2, kFirstSlice, kLargestSlice));
    const std::size_t known = entries_.size();
    if (!look_up_in_range(values, done, count, out + done)) {
      make_room(count);
      look_up(values, done, count, out + done);
    }
    values_ += count;
    estimate_.observe(values_, entries_.size());
    const bool grew_fast = entries_.size() - known > count / kValuesPerNewEntry;
    if (entries_.bytes() > kLargestBytes || collisions_ > kMostCollisionsPerValue * values_ ||
        (grew_fast && !saves_space(costs, share_of_run_starts(out + done, count)))) {
      entries_.truncate(entries_before);
      slots_ = {};
      keys_ = {};
      by_value_ = {};
      return false;
    }
    done += count;
  }
  indices.end_at(out + values.size());
  return true;
}

template class Dictionary<Numbers<std::int32_t>>;
template class Dictionary<Numbers<std::int64_t>>;
template class Dictionary<Numbers<float>>;
template class Dictionary<Numbers<double>>;
template class Dictionary<Numbers<Int128>>;
template class Dictionary<Texts>;

}  // namespace cleave::columnar
