#include "formats/delimited/sniff/candidates.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/contains.h"
#include "core/dialect.h"
#include "core/strings.h"

namespace cleave::sniffing {
namespace {

constexpr std::size_t kBytesPerLine = 2048;
constexpr std::size_t kBytesCounted = 4096;
constexpr std::size_t kMostCandidates = 24;
constexpr std::size_t kMostCounted = 192;  // The list is searched for each symbol.

// These join the parts of numbers, dates, paths and phrases. Alone, none is a delimiter.
constexpr std::string_view kJoiners = ".-_/+()[]{}<>'`\\?";
constexpr std::string_view kOpeners = "([{<";
constexpr std::string_view kClosers = ")]}>";

// Punctuation and symbols beyond ASCII. UTF-8 sorts as its code points do.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kSymbolRanges{{
    {"¡", "¿"},
    {"×", "×"},
    {"÷", "÷"},
    {"‐", "⯿"},
    {"\u3000", "〿"},
    {"！", "／"},
    {"：", "＠"},
    {"［", "｀"},
    {"｛", "･"},
    {"🌀", "🫸"},
}};
constexpr std::string_view kSymbolsInValues =
    "\u3000"
    "£¥€°±²³µºª©®™«»×‐–—‘’“”…‰℃№。（）「」《》【】！？：％";

constexpr char mirror_of(char c) { return is_among(c, kOpeners) ? kClosers[kOpeners.find(c)] : c; }

// The size of the symbol that `text` starts with, or 0 if it starts with anything else.
std::size_t symbol_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return is_alnum(text[0]) || is_among(text[0], "\"'\r\n") ? 0 : 1;
  if (lead < 0xC2) return 0;
  const std::string_view character = text.substr(0, std::countl_one(lead));
  const bool is_symbol = std::ranges::any_of(kSymbolRanges, [&](const auto& range) {
    return range.first <= character && character <= range.second;
  });
  return is_symbol && is_utf8(character) ? character.size() : 0;
}

// The size of a word between marks that starts `text`: `[SEP]`, `<br/>`, `_SEP_`, `^A`, `\t`.
std::size_t marked_word_size(std::string_view text) {
  if (text.size() < 2) return 0;
  for (const std::string_view spelled : {"^A", "\\t", "\\001", "\\x01", "\\u0001"}) {
    if (text[0] == spelled[0] && text.starts_with(spelled)) return spelled.size();
  }
  const char closer = mirror_of(text[0]);
  const bool is_bracket = closer != text[0];
  std::size_t end = 1;
  while (end < text.size() && text[end] != closer &&
         (is_bracket ? text[end] > ' ' && text[end] != '"' : is_upper(text[end]))) {
    ++end;
  }
  return end < text.size() && text[end] == closer && end > (is_bracket ? 1 : 2) ? end + 1 : 0;
}

class CandidateCounts {
 public:
  explicit CandidateCounts(std::string_view quote) : quote_(quote) {}

  void read(std::string_view line) {
    for (std::size_t at = 0; at < line.size();) {
      const std::size_t begin = at;
      while (at < line.size() && symbol_size(line.substr(at)) > 0) {
        const std::size_t size = symbol_size(line.substr(at));
        add(line.substr(at, size));
        add_widened(line, at, at + marked_word_size(line.substr(at)));
        at += size;
      }
      if (at == begin) {
        at = skip_word(line, at);
      } else if (at - begin > 1) {
        add(line.substr(begin, at - begin));
        add(without_spaces(line.substr(begin, at - begin)));
      }
    }
  }

  void add(std::string_view text) {
    const auto known = std::ranges::find(counts_, text, &Count::first);
    if (known != counts_.end()) {
      ++known->second;
    } else if (can_separate(text) && counts_.size() < kMostCounted) {
      counts_.emplace_back(text, 1);
    }
  }

  std::vector<std::string> most_frequent() {
    std::ranges::stable_sort(counts_, std::greater(), &Count::second);
    std::vector<std::string> texts;
    for (const auto& [text, count] : counts_) {
      const bool is_plain = text.size() == 1 && is_usual_delimiter(text[0]);
      if (texts.size() < kMostCandidates || is_plain) texts.emplace_back(text);
    }
    return texts;
  }

 private:
  using Count = std::pair<std::string_view, std::size_t>;

  [[nodiscard]] bool can_separate(std::string_view text) const {
    if (text.empty() || text.size() > kMaxSeparatorBytes) return false;
    if (!quote_.empty() && contains(text, quote_)) return false;
    const std::string_view core = without_spaces(text);
    return text != "://" && !(core.size() == 1 && is_among(core[0], kJoiners));
  }

  // Adds a marked word, and the same with any further marks round it: `<<SEP>>`, ` [SEP] `.
  void add_widened(std::string_view line, std::size_t begin, std::size_t end) {
    if (begin == end) return;
    add(line.substr(begin, end - begin));
    while (begin > 0 && end < line.size() && symbol_size(line.substr(begin - 1)) == 1 &&
           mirror_of(line[begin - 1]) == line[end]) {
      --begin;
      ++end;
      add(line.substr(begin, end - begin));
    }
  }

  // Some systems separate by a letter that their data lacks, such as `þ`, or by capitals, as in
  // `idSEPname`.
  std::size_t skip_word(std::string_view line, std::size_t at) {
    if (line[at] == '\xc3' && is_utf8(line.substr(at, 2))) add(line.substr(at, 2));
    std::size_t end = at;
    while (end < line.size() && is_upper(line[end])) ++end;
    const bool is_inside = at > 0 && end < line.size() && is_letter(line[at - 1]);
    if (end - at >= 3 && is_inside && is_letter(line[end])) add(line.substr(at, end - at));
    return std::max(end, at + 1);
  }

  std::string_view quote_;
  std::vector<Count> counts_;
};

// A string such as `,-` is no delimiter if most commas stand without it.
bool accounts_for_its_core(std::string_view candidate, std::string_view text) {
  const auto* core = std::ranges::find_if(candidate, is_usual_delimiter);
  if (candidate.size() == 1 || core == candidate.end()) return true;
  const auto covered = count_in(text, candidate) * std::ranges::count(candidate, *core);
  return covered > 0 && 2 * covered >= count_in(text, {core, 1});
}

}  // namespace

std::string_view without_spaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

Rarity rarity_of(std::string_view separator) {
  const std::string_view core = without_spaces(separator);
  if (std::ranges::any_of(core, is_usual_delimiter)) return Rarity::kUsual;
  if (core.empty() || is_letter(core[0])) return Rarity::kCommon;
  if (static_cast<unsigned char>(core[0]) >= 0x80) {
    // A letter such as `þ` has a symbol size of 0. Any text contains that, so it counts as common.
    return contains(kSymbolsInValues, core.substr(0, symbol_size(core))) ? Rarity::kCommon
                                                                         : Rarity::kRare;
  }
  if (core.size() == 1) return is_among(core[0], "^~") ? Rarity::kRare : Rarity::kCommon;
  if (std::ranges::any_of(core, is_alnum)) {
    const bool stands_out = core == separator && !is_among(core[0], "(-./_\\");
    return stands_out ? Rarity::kRare : Rarity::kCommon;
  }
  const bool is_ornament = core.size() >= 3 && is_mirrored(core) && core.front() != core[1];
  const bool is_in_values = contains_any(core, ".-_/\\+*%=!?()[]{}");
  return is_in_values && !is_ornament ? Rarity::kCommon : Rarity::kRare;
}

bool is_mirrored(std::string_view separator) {
  const std::size_t half = separator.size() / 2;
  return std::equal(separator.begin(), separator.begin() + half, separator.rbegin(),
                    [](char left, char right) { return mirror_of(left) == right; });
}

std::size_t count_in(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + part.size())) {
    ++count;
  }
  return count;
}

std::vector<std::string> find_candidates(std::string_view text, std::string_view line_break,
                                         std::string_view quote) {
  CandidateCounts counts(quote);
  const std::string_view counted_text = text.substr(0, kBytesCounted);
  for (const std::string_view plain : {",", ";", "\t", "|"}) {
    if (contains(text, plain)) counts.add(plain);
  }
  // Lines 1, 2, 3, 5, 9, 17...: the header is among the first, unless titles push it down.
  std::vector<std::string_view> lines;
  for (std::size_t at = 0, number = 0; at < text.size() && number <= 128; ++number) {
    const std::size_t end = std::min(text.find(line_break, at), text.size());
    if ((number & (number - 1)) == 0) {
      counts.read(lines.emplace_back(text.substr(at, std::min(end - at, kBytesPerLine))));
    }
    at = end + line_break.size();
  }
  std::vector<std::string> texts = counts.most_frequent();
  std::erase_if(texts, [&](const std::string& candidate) {
    return !accounts_for_its_core(candidate, counted_text) &&
           !accounts_for_its_core(candidate, lines.front()) &&
           !accounts_for_its_core(candidate, lines.back());
  });
  if (contains(counted_text, "  ") || counted_text.starts_with(' ') ||
      contains(counted_text, "\n ")) {
    texts.emplace_back(kSpaceRuns);
  }
  return texts;
}

}  // namespace cleave::sniffing
