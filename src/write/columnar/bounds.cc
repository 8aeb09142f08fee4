#include "write/columnar/bounds.h"

#include <array>
#include <string_view>

#include "core/strings.h"

namespace cleave::columnar {
namespace {

// The first bytes of a text, as a number that sorts as they do.
std::uint64_t sort_key(const char* text, std::size_t length) {
  static constexpr auto kMasks = [] {
    std::array<std::uint64_t, 9> masks{};
    for (int count = 1; count <= 8; ++count) masks[count] = ~std::uint64_t{0} << (64 - 8 * count);
    return masks;
  }();
  return __builtin_bswap64(load<std::uint64_t>(text)) & kMasks[std::min<std::size_t>(length, 8)];
}

// Both texts lie in a buffer with slack.
bool sorts_before(std::string_view a, std::string_view b) {
  const std::size_t shared = std::min(a.size(), b.size());
  for (std::size_t at = 0; at < shared; at += 8) {
    const std::uint64_t from_a = sort_key(a.data() + at, shared - at);
    const std::uint64_t from_b = sort_key(b.data() + at, shared - at);
    if (from_a != from_b) return from_a < from_b;
  }
  return a.size() < b.size();
}

std::string cut_bound(const std::string& text, bool utf8) {
  std::size_t end = Bounds<Texts>::kLongest;
  while (utf8 && end > 0 && continues_character(text[end])) --end;
  return text.substr(0, end);
}

// Turns `text` into an upper bound of all strings that start with it, or returns false. Only a
// character's last byte is incremented, and only within its range, so UTF-8 stays valid.
bool raise_bound(std::string& text, bool utf8) {
  while (!text.empty()) {
    const auto last = static_cast<unsigned char>(text.back());
    if (utf8 ? last != 0x7F && last < 0xBF : last != 0xFF) {
      text.back() = static_cast<char>(last + 1);
      return true;
    }
    while (utf8 && text.size() > 1 && continues_character(text.back())) text.pop_back();
    text.pop_back();
  }
  return false;
}

// Cuts `bound` before the first of `first_bytes`, and returns whether it had one.
bool cut_before(TextBound& bound, std::string_view first_bytes) {
  const std::size_t end = bound.text.find_first_of(first_bytes);
  if (end != std::string::npos) bound = {bound.text.substr(0, end), false};
  return end != std::string::npos;
}

}  // namespace

void Bounds<Texts>::add(const Texts& values) {
  if (values.empty()) return;
  const char* text = values.content().data();
  std::string_view least(text, values.lengths()[0]);
  std::string_view most = least;
  std::uint64_t least_key = sort_key(text, least.size());
  std::uint64_t most_key = least_key;
  for (const std::int32_t length : values.lengths()) {
    const std::string_view value(text, length);
    const std::uint64_t key = sort_key(text, length);
    text += length;
    if (key <= least_key && sorts_before(value, least)) [[unlikely]] {
      least = value;
      least_key = key;
    }
    if (key >= most_key && sorts_before(most, value)) [[unlikely]] {
      most = value;
      most_key = key;
    }
  }
  add(least.substr(0, kLongest + 1), most.substr(0, kLongest + 1));
}

void Bounds<Texts>::add(const Bounds& other) {
  if (other.range_) add(other.range_->least, other.range_->most);
}

void Bounds<Texts>::add(std::string_view least, std::string_view most) {
  if (!range_) range_ = {std::string(least), std::string(most)};
  if (least < range_->least) range_->least = least;
  if (most > range_->most) range_->most = most;
}

std::size_t Bounds<Texts>::shared_prefix() const {
  if (!range_) return 0;
  return std::ranges::mismatch(range_->least, range_->most).in1 - range_->least.begin();
}

std::optional<TextBound> Bounds<Texts>::lower(bool utf8) const {
  if (!range_) return std::nullopt;
  if (range_->least.size() <= kLongest) return TextBound{range_->least};
  return TextBound{cut_bound(range_->least, utf8), false};
}

std::optional<TextBound> Bounds<Texts>::upper(bool utf8) const {
  if (!range_) return std::nullopt;
  if (range_->most.size() <= kLongest) return TextBound{range_->most};
  TextBound bound{cut_bound(range_->most, utf8), false};
  if (!raise_bound(bound.text, utf8)) return std::nullopt;
  return bound;
}

// UTF-16 sorts four-byte characters, such as emoji, before U+E000 to U+FFFF, such as full-width
// punctuation, and UTF-8 sorts them after. So a bound is cut before any character in dispute.
std::optional<TextBound> Bounds<Texts>::lower_in_both_unicode_orders() const {
  std::optional<TextBound> least = lower(true);
  if (least) cut_before(*least, "\xEE\xEF");
  return least;
}

std::optional<TextBound> Bounds<Texts>::upper_in_both_unicode_orders() const {
  std::optional<TextBound> most = upper(true);
  if (most && cut_before(*most, "\xF0\xF1\xF2\xF3\xF4") && !raise_bound(most->text, true)) {
    return std::nullopt;
  }
  return most;
}

}  // namespace cleave::columnar
