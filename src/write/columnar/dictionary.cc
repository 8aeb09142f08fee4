#include "write/columnar/dictionary.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <type_traits>

namespace cleave::columnar {
namespace {

constexpr std::size_t kFirstSlice = 128;
constexpr std::size_t kLargestSlice = 1024;
constexpr std::size_t kMostCollisionsPerValue = 16;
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

double share_of_run_starts(const std::uint32_t* indices, std::size_t count) {
  std::uint32_t starts = 1;
  for (std::size_t at = 1; at < count; ++at) starts += indices[at] != indices[at - 1] ? 1 : 0;
  return starts / static_cast<double>(count);
}

}  // namespace

// A mispredicted branch costs more than a cache miss, so small tables are kept very sparse.
template <typename Values>
void Dictionary<Values>::make_room(std::size_t more) {
  const std::size_t count = entries_.size();
  const std::size_t least = std::max(2 * (count + more), std::min<std::size_t>(8 * count, 1 << 16));
  if (slots_.size() >= std::max(least, 3 * count)) return;
  const std::size_t size = std::bit_ceil(std::max(least, 6 * count));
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

template <typename Values>
void Dictionary<Values>::look_up(const Values& values, std::size_t first, std::size_t count,
                                 std::uint32_t* indices) {
  using T = typename Values::Value;
  std::uint32_t* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  const int shift = std::countl_zero(mask);
  auto known = static_cast<std::uint32_t>(entries_.size());
  T* const entries = entries_.room(count) - known;
  const T* const next = values.data() + first;
  for (std::size_t at = 0; at < count; ++at) {
    const T value = next[at];
    std::size_t slot = hash_number(value) >> shift;
    // A new value finds itself, just past the known ones, so it takes no branch of its own.
    entries[known] = value;
    std::uint32_t index = std::min(slots[slot] - 1, known);
    while (load<std::array<char, sizeof(T)>>(entries + index) !=
           std::bit_cast<std::array<char, sizeof(T)>>(value)) [[unlikely]] {
      ++collisions_;
      slot = (slot + 1) & mask;
      index = std::min(slots[slot] - 1, known);
    }
    slots[slot] = index + 1;
    known += index == known ? 1 : 0;
    indices[at] = index;
  }
  entries_.end_at(entries + known);
}

template <>
void Dictionary<Texts>::look_up(const Texts& values, std::size_t first, std::size_t count,
                                std::uint32_t* indices) {
  std::uint32_t* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  const int shift = std::countl_zero(mask);
  const TextKey* const keys = keys_.room(count) - keys_.size();
  const std::int32_t* const lengths = values.lengths().data() + first;
  const char* text = values.content().data() + (first == 0 ? 0 : text_offset_);
  for (std::size_t at = 0; at < count; text += lengths[at++]) {
    const auto length = static_cast<std::uint32_t>(lengths[at]);
    const auto [low, high] = key_words(text, length);
    for (std::size_t slot = hash_text({low, high}, text, length) >> shift;; slot = (slot + 1) & mask) {
      const std::uint32_t found = slots[slot];
      if (found == 0) [[unlikely]] {
        indices[at] = keys_.size();
        keys_.push({low, high, length, static_cast<std::uint32_t>(entries_.content().size())});
        entries_.push({text, length});
        slots[slot] = keys_.size();
        break;
      }
      const TextKey& key = keys[found - 1];
      if (((key.low ^ low) | (key.high ^ high) | (key.length ^ length)) == 0 &&
          (length <= kKeyBytes ||
           std::memcmp(entries_.content().data() + key.offset, text, length) == 0)) [[likely]] {
        indices[at] = found - 1;
        break;
      }
      ++collisions_;
    }
  }
  text_offset_ = text - values.content().data();
}

// Drawing n times from u equally likely values gives about n * n / 2u repeats. Unequal chances give
// more, so this errs towards few distinct values, but it rules out a unique column within a slice.
template <typename Values>
double Dictionary<Values>::forecast_from_repeats(double values) const {
  const auto [seen, distinct] = growth_.back();
  const double population = distinct * distinct / (2 * (seen - distinct + 2));
  return std::max(distinct, population * -std::expm1(-values / population));
}

// Compares how fast new values came in the second and the last third of those seen, and lets the
// pace go on falling at that rate. This is what rules out long tails and sorted runs.
template <typename Values>
double Dictionary<Values>::forecast_from_growth(double values) const {
  const Growth now = growth_.back();
  const auto at = [&](double share) {
    return *std::ranges::lower_bound(growth_, share * now.values, {}, &Growth::values);
  };
  const Growth early = at(1.0 / 3);
  const Growth middle = at(2.0 / 3);
  if (now.values < 3 * kLargestSlice || middle.values == now.values) return now.distinct;
  const double pace_before = (middle.distinct - early.distinct) / (middle.values - early.values);
  const double pace = (now.distinct - middle.distinct) / (now.values - middle.values);
  // One burst of new values is no trend, and chance moves a count by about its square root.
  const double noise = 1 / std::sqrt(now.distinct - middle.distinct + 1);
  if (pace == 0 || pace_before == 0) return now.distinct;
  const double fall = std::max(std::log(pace_before / pace), 0.0) + noise;
  const double scale = (now.values - early.values) / 2 / fall;
  return now.distinct + pace * scale * -std::expm1(-(values - now.values) / scale);
}

template <typename Values>
bool Dictionary<Values>::pays(const DictionaryCosts& costs, double run_share) const {
  const double values = std::max(costs.expected_values, growth_.back().values);
  const double distinct = std::max(forecast_from_repeats(values), forecast_from_growth(values));
  const double packed = std::log2(distinct) / 8;
  const double per_index = std::min(packed, run_share * (packed + 2));
  return distinct * costs.per_entry + values * per_index < values * costs.per_value_without;
}

template <typename Values>
bool Dictionary<Values>::encode(const Values& values, const DictionaryCosts& costs,
                                Buffer<std::uint32_t>& indices) {
  constexpr std::size_t kLargestBytes = 16 << 20;
  const std::size_t entries_before = entries_.size();
  std::uint32_t* const out = indices.room(values.size());
  for (std::size_t done = 0; done < values.size();) {
    const std::size_t count =
        std::min(values.size() - done, std::clamp(values_, kFirstSlice, kLargestSlice));
    const std::size_t known = entries_.size();
    make_room(count);
    look_up(values, done, count, out + done);
    values_ += count;
    growth_.push_back({static_cast<double>(values_), static_cast<double>(entries_.size())});
    const bool grew_fast = entries_.size() - known > count / 16;
    if (entries_.bytes() > kLargestBytes || collisions_ > kMostCollisionsPerValue * values_ ||
        (grew_fast && !pays(costs, share_of_run_starts(out + done, count)))) {
      entries_.truncate(entries_before);
      slots_ = {};
      keys_ = {};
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
