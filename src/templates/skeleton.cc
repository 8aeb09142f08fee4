#include "templates/skeleton.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/load_word.h"
#include "core/strings.h"
#include "core/xxhash.h"

namespace cleave::templates {
namespace {

constexpr auto kIsAlphanumeric = [] {
  std::array<bool, 256> table{};
  for (char c = '0'; c <= 'z'; ++c) table[c] = is_alnum(c);
  return table;
}();

bool is_alphanumeric(char c) { return kIsAlphanumeric[static_cast<unsigned char>(c)]; }

/// Copies text up to its first digit, and may write eight bytes more.
void copy_to_digit(const char*& from, const char* end, char*& to) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  while (end - from >= 8) {
    std::uint64_t bytes = load_word(from);
    std::memcpy(to, from, 8);
    // The XOR maps digits to 0 to 9. Only those bytes gain a top bit when 10 is subtracted.
    bytes ^= '0' * kOnes;
    const std::uint64_t digits = (bytes - 10 * kOnes) & ~bytes & (0x80 * kOnes);
    if (digits != 0) {
      from += std::countr_zero(digits) / 8;
      to += std::countr_zero(digits) / 8;
      return;
    }
    from += 8;
    to += 8;
  }
  while (from < end && !is_digit(*from)) *to++ = *from++;
}

/// Whether `rest`, from a word's first digit on, leaves it a word and not an id, as in `log4j`.
bool continues_word(std::string_view rest) {
  constexpr std::size_t kLongestNumber = 5;
  constexpr std::size_t kLettersAfterNumber = 5;
  std::size_t digits = 1;
  while (digits < rest.size() && is_digit(rest[digits])) ++digits;
  if (std::ranges::any_of(rest.substr(digits), is_digit)) return false;
  return digits == 1 || (digits <= kLongestNumber && rest.size() >= digits + kLettersAfterNumber);
}

}  // namespace

Fingerprint fingerprint(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return {hash.low64, hash.high64};
}

std::string_view skeleton_of(std::string_view message, std::string& room) {
  while (!message.empty() && static_cast<unsigned char>(message[0]) <= ' ') {
    message.remove_prefix(1);
  }
  message = message.substr(0, message.find('\n'));
  if (room.size() < message.size() + 8) room.resize(2 * message.size() + 8);
  const char* from = message.data();
  const char* const end = from + message.size();
  char* to = room.data();
  while (true) {
    copy_to_digit(from, end, to);
    if (from == end) return {room.data(), to};
    const char* const digit = from;
    char* word = to;
    while (word > room.data() && is_alphanumeric(word[-1])) --word;
    while (from < end && is_alphanumeric(*from)) ++from;
    if (word < to && continues_word({digit, from})) {
      std::memcpy(to, digit, from - digit);
      to += from - digit;
      continue;
    }
    while (end - from > 1 && (*from == '.' || *from == '-') && is_digit(from[1])) {
      for (from += 2; from < end && is_alphanumeric(*from);) ++from;
    }
    *word = '0';
    to = word + 1;
  }
}

}  // namespace cleave::templates
