#include "io/decode/encoding.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "core/strings.h"
#include "io/decode/decoder.h"

namespace cleave {
namespace {

using NamePair = std::pair<std::string_view, std::string_view>;

/// Spellings of Python, Java and databases, without their punctuation, and iconv's for each.
constexpr auto kEncodingAliases = std::to_array<NamePair>({
    {"UTF8", "UTF-8"},         {"UTF8SIG", "UTF-8"},      {"UTF8BOM", "UTF-8"},
    {"UTF8MB4", "UTF-8"},      {"CP65001", "UTF-8"},      {"UTF16", "UTF-16"},
    {"UCS2", "UTF-16"},        {"UTF16LE", "UTF-16LE"},   {"UCS2LE", "UTF-16LE"},
    {"UTF16BE", "UTF-16BE"},   {"UCS2BE", "UTF-16BE"},    {"UTF32", "UTF-32"},
    {"UCS4", "UTF-32"},        {"UTF32LE", "UTF-32LE"},   {"UCS4LE", "UTF-32LE"},
    {"UTF32BE", "UTF-32BE"},   {"UCS4BE", "UTF-32BE"},    {"UTF7", "UTF-7"},
    {"SHIFTJIS", "SHIFT_JIS"}, {"SJIS", "SHIFT_JIS"},     {"MSKANJI", "CP932"},
    {"WINDOWS31J", "CP932"},   {"LATIN9", "ISO-8859-15"}, {"KOI8R", "KOI8-R"},
    {"KOI8U", "KOI8-U"},
});

/// Prefixes of numbered encodings, such as `windows1252`, and iconv's prefix for each.
constexpr auto kEncodingFamilies = std::to_array<NamePair>({
    {"ISO8859", "ISO-8859-"},
    {"ISO2022", "ISO-2022-"},
    {"WINDOWS", "CP"},
    {"WIN", "CP"},
    {"MS", "CP"},
    {"IBM", "CP"},
    {"CP", "IBM-"},
});

/// UTF-32LE's mark starts with UTF-16LE's, so it comes first.
constexpr auto kByteOrderMarks = std::to_array<NamePair>({
    {"UTF-8", "\xEF\xBB\xBF"},
    {"UTF-32LE", {"\xFF\xFE\0\0", 4}},
    {"UTF-32BE", {"\0\0\xFE\xFF", 4}},
    {"UTF-16LE", "\xFF\xFE"},
    {"UTF-16BE", "\xFE\xFF"},
    {"GB18030", "\x84\x31\x95\x33"},
});

bool iconv_knows(const std::string& name) {
  iconv_t handle = iconv_open("UTF-8", name.c_str());
  if (reinterpret_cast<std::intptr_t>(handle) == -1) return false;
  iconv_close(handle);
  return true;
}

/// The spellings of `name` that iconv might know, the likeliest first.
std::vector<std::string> spellings_of(std::string_view name) {
  std::string hyphenated;
  std::string bare;
  for (const char c : name) {
    const char upper = is_letter(c) ? static_cast<char>(c & ~0x20) : c;
    const bool is_gap = c == '-' || c == '_' || c == ' ';
    // A suffix such as //IGNORE would make iconv drop bytes silently.
    if (!is_gap && !is_alnum(c) && c != '.' && c != ':') return {};
    hyphenated += is_gap ? '-' : upper;
    if (!is_gap) bare += upper;
  }
  if (bare.empty()) return {};
  const auto* alias = std::ranges::find(kEncodingAliases, bare, &NamePair::first);
  if (alias != kEncodingAliases.end()) return {std::string(alias->second)};
  std::vector<std::string> spellings{bare, hyphenated, std::string(name)};
  for (const auto& [prefix, standard] : kEncodingFamilies) {
    if (bare.starts_with(prefix)) spellings.push_back(std::string(standard) + &bare[prefix.size()]);
  }
  return spellings;
}

[[noreturn]] void refuse_encoding(const std::string& file, const std::string& reason) {
  throw Error(ErrorKind::kData, visible(file) + " " + reason, {.file = file});
}

}  // namespace

std::string standard_encoding_name(std::string_view name) {
  for (const std::string& spelling : spellings_of(name)) {
    if (iconv_knows(spelling)) return spelling;
  }
  throw Error(ErrorKind::kUsage,
              fmt::format("unknown encoding '{}'; try one such as utf-8, utf-16le, latin1, cp1252, "
                          "gbk or shift_jis",
                          visible(name, 40)));
}

Encoding choose_encoding(const std::string& file, std::string_view given, std::string_view head) {
  std::string standard = given.empty() ? "" : standard_encoding_name(given);
  Encoding encoding;
  const auto* mark = std::ranges::find_if(
      kByteOrderMarks, [&](const NamePair& entry) { return head.starts_with(entry.second); });
  if (mark != kByteOrderMarks.end()) {
    if (!mark->first.starts_with(standard)) {
      refuse_encoding(file, fmt::format("starts with the byte order mark of {}, but --encoding "
                                        "says {}; leave out --encoding",
                                        mark->first, given));
    }
    standard = mark->first;
    encoding.mark_size = mark->second.size();
  } else if ((standard == "UTF-16" || standard == "UTF-32") && !head.empty()) {
    refuse_encoding(file, fmt::format("has no byte order mark; try --encoding {0}le or {0}be",
                                      lower_case(standard)));
  }
  if (standard.empty() || standard == "UTF-8") return encoding;
  const bool is_wide = standard.starts_with("UTF-16") || standard.starts_with("UTF-32");
  encoding.name = is_wide || given.empty() ? standard : std::string(given);
  encoding.decoder = is_wide ? make_unicode_decoder(standard) : make_iconv_decoder(standard);
  return encoding;
}

}  // namespace cleave
