// Spark's text functions that DuckDB lacks, or computes differently. They count code points.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <isa-l/crc.h>
#include <openssl/evp.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/stringoptions.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "core/strings.h"
#include "sql/native/function.h"

namespace cleave::sql::native {
namespace {

// The bytes that the first `count` characters take.
std::size_t size_of_first(Text text, std::int64_t count) {
  std::size_t size = 0;
  for (; count > 0 && size < text.size(); --count) {
    for (++size; size < text.size() && continues_character(text[size]);) ++size;
  }
  return size;
}

Text take_character(Text& text) {
  const Text first = text.substr(0, size_of_first(text, 1));
  text.remove_prefix(first.size());
  return first;
}

std::int64_t length_of(Text text) { return static_cast<std::int64_t>(count_characters(text)); }

// Positions 0 and 1 both mean the start, and a negative one counts from the end.
Text substring(Text text, std::int64_t position, std::int64_t length) {
  const std::int64_t start = position < 0 ? length_of(text) + position : std::max(position - 1, 0L);
  text.remove_prefix(size_of_first(text, start));
  return text.substr(0, size_of_first(text, length + std::min(start, 0L)));
}

std::string padded(Text text, std::int32_t length, Text padding, bool is_left) {
  const std::int64_t missing = length - length_of(text);
  if (missing <= 0 || padding.empty()) return std::string(substring(text, 1, length));
  std::string result(is_left ? "" : text);
  for (auto copies = missing / length_of(padding); copies > 0; --copies) result += padding;
  result += substring(padding, 1, missing % length_of(padding));
  return result.append(is_left ? text : "");
}

std::string reversed(Text text) {
  std::string result(text.size(), 0);
  while (!text.empty()) {
    const Text character = take_character(text);
    character.copy(result.data() + text.size(), character.size());
  }
  return result;
}

std::string translated(Text text, Text from, Text to) {
  std::string result;
  while (!text.empty()) {
    const Text character = take_character(text);
    const std::size_t at = from.find(character);
    result += at == Text::npos ? character : substring(to, length_of(from.substr(0, at)) + 1, 1);
  }
  return result;
}

std::int32_t locate(Text part, Text text, std::int32_t position) {
  if (position < 1) return 0;
  if (part.empty()) return 1;
  const std::size_t at = text.find(part, size_of_first(text, position - 1));
  return at == Text::npos ? 0 : static_cast<std::int32_t>(length_of(text.substr(0, at)) + 1);
}

// Delimiters may overlap here, so `aaa` has `aa` twice.
Text substring_index(Text text, Text delimiter, std::int32_t count) {
  if (delimiter.empty() || count == 0) return "";
  std::size_t at = count > 0 ? Text::npos : text.size();
  for (std::int64_t left = std::abs(std::int64_t{count}); left > 0; --left) {
    if (count < 0 && at == 0) return text;
    at = count > 0 ? text.find(delimiter, at + 1) : text.rfind(delimiter, at - 1);
    if (at == Text::npos) return text;
  }
  return count > 0 ? text.substr(0, at) : text.substr(at + delimiter.size());
}

Text split_part(Text text, Text delimiter, std::int32_t number) {
  if (number == 0) fail("split_part counts from 1");
  const Texts parts = delimiter.empty() ? Texts{text} : split(text, delimiter);
  const std::int64_t at = number > 0 ? number - 1 : std::ssize(parts) + number;
  return at >= 0 && at < std::ssize(parts) ? parts[at] : "";
}

std::int32_t find_in_set(Text item, Text list) {
  const Texts items = split(list, ",");
  const auto found = std::ranges::find(items, item);
  return found == items.end() ? 0 : static_cast<std::int32_t>(found - items.begin() + 1);
}

std::string joined(const Texts& parts, Text separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

enum class Case : std::uint8_t { kLower, kUpper, kTitle };

// ICU converts text that is not ASCII, where one letter can become two, as ß becomes SS.
template <Case To>
std::string in_case(Text text) {
  std::string result(text);
  unsigned char seen = 0;
  for (char& c : result) {
    seen |= static_cast<unsigned char>(c);
    const bool is_capital = To == Case::kUpper || (To == Case::kTitle && &c == result.data());
    c = is_capital && is_letter(c) ? static_cast<char>(c & ~0x20) : to_lower(c);
  }
  if (seen < 0x80) return result;
  result.clear();
  icu::StringByteSink<std::string> sink(&result);
  UErrorCode status = U_ZERO_ERROR;
  if (To == Case::kTitle) {
    icu::CaseMap::utf8ToTitle("", U_TITLECASE_WHOLE_STRING | U_TITLECASE_NO_BREAK_ADJUSTMENT,
                              nullptr, text, sink, nullptr, status);
  } else if (To == Case::kUpper) {
    icu::CaseMap::utf8ToUpper("", 0, text, sink, nullptr, status);
  } else {
    icu::CaseMap::utf8ToLower("", 0, text, sink, nullptr, status);
  }
  if (U_FAILURE(status)) fail(fmt::format("cannot change the case: {}", u_errorName(status)));
  return result;
}

std::string with_capital_words(Text text) {
  std::string result;
  for (const Text word : split(text, " ")) result.append(in_case<Case::kTitle>(word)) += ' ';
  result.resize(std::max<std::size_t>(result.size(), 1) - 1);
  return result;
}

class Sha2 {
 public:
  explicit Sha2(const std::string& name)
      : algorithm_(EVP_MD_fetch(nullptr, name.c_str(), nullptr), EVP_MD_free),
        context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {}

  std::string hex_of(Text text) {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    if (EVP_DigestInit_ex2(context_.get(), algorithm_.get(), nullptr) != 1 ||
        EVP_DigestUpdate(context_.get(), text.data(), text.size()) != 1 ||
        EVP_DigestFinal_ex(context_.get(), digest.data(), &size) != 1) {
      fail("OpenSSL cannot compute SHA-2");
    }
    std::string hex(std::size_t{size} * 2, 0);
    for (std::size_t at = 0; at < hex.size(); ++at) {
      hex[at] = "0123456789abcdef"[at % 2 == 0 ? digest[at / 2] >> 4 : digest[at / 2] & 15];
    }
    return hex;
  }

 private:
  std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> algorithm_;
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_;
};

std::optional<std::string> sha2(Text text, std::int32_t bits) {
  if (bits == 0) bits = 256;
  if (bits != 224 && bits != 256 && bits != 384 && bits != 512) return std::nullopt;
  return cached<Sha2>("SHA" + std::to_string(bits)).hex_of(text);
}

std::int64_t crc32_of(Text text) {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(text.data()), text.size());
}

// Spark's own variant of the 32-bit MurmurHash3: each of the last one to three bytes is a word.
std::int32_t hash_of_text(Text bytes, bool is_null, std::int32_t seed) {
  if (is_null) return seed;
  auto hash = static_cast<std::uint32_t>(seed);
  for (Text rest = bytes; !rest.empty(); rest.remove_prefix(rest.size() < 4 ? 1 : 4)) {
    auto word = static_cast<std::uint32_t>(static_cast<signed char>(rest[0]));
    if (rest.size() >= 4) std::memcpy(&word, rest.data(), 4);
    hash =
        std::rotl(hash ^ (std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U), 13) * 5 + 0xE6546B64U;
  }
  hash ^= static_cast<std::uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return static_cast<std::int32_t>(hash ^ (hash >> 16));
}

template <typename Integer>
std::int32_t hash_of_integer(Integer value, bool is_null, std::int32_t seed) {
  return hash_of_text({reinterpret_cast<const char*>(&value), sizeof value}, is_null, seed);
}

// Spark allows only a wildcard or the escape after the escape. DuckDB would allow any character.
Text like_pattern(Text pattern, Text escape) {
  for (std::size_t at = pattern.find(escape); at != Text::npos; at = pattern.find(escape, at + 2)) {
    const Text next = pattern.substr(at + 1, 1);
    if (next == "%" || next == "_" || next == escape) continue;
    fail(fmt::format("in a LIKE pattern, {0} must stand before %, _ or {0}", escape));
  }
  return pattern;
}

}  // namespace

std::span<const Function> text_functions() {
  static const Function all[] = {
      function<substring>("spark_substring"),
      function<padded>("spark_pad"),
      function<reversed>("spark_reverse"),
      function<translated>("spark_translate"),
      function<locate>("spark_locate"),
      function<substring_index>("spark_substring_index"),
      function<split_part>("spark_split_part"),
      function<find_in_set>("spark_find_in_set"),
      function<joined>("spark_join"),
      function<in_case<Case::kLower>>("spark_lower"),
      function<in_case<Case::kUpper>>("spark_upper"),
      function<with_capital_words>("spark_initcap"),
      function<sha2>("spark_sha2"),
      function<crc32_of>("spark_crc32"),
      function<hash_of_text>("spark_hash"),
      function<hash_of_integer<std::int32_t>>("spark_hash"),
      function<hash_of_integer<std::int64_t>>("spark_hash"),
      function<like_pattern>("spark_like_pattern"),
  };
  return all;
}

}  // namespace cleave::sql::native
