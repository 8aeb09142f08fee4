#include "formats/delimited/sniff/tail.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "formats/delimited/sniff/candidates.h"
#include "formats/delimited/sniff/control_records.h"
#include "formats/delimited/sniff/profile.h"

namespace cleave::sniffing {
namespace {

constexpr std::size_t kTailBytes = 4 << 10;
constexpr std::size_t kMostFooterLines = 8;

constexpr const char* kTotalWords =
    "totals?|grand total|sum|summe|gesamt|totaal|totale|Итого|合计|总计|合計";
constexpr const char* kOtherFooterWords =
    "sub-?total|summary|overall|average|gesamtsumme|(?:closing|ending) balance|eof|end|trailer|trl|"
    "tlr|footer|(?:(?:row|record|line)[ _]?)?count|rows|records|generated|exported|printed|"
    "copyright|confidential|disclaimer";
// Any text may follow these.
constexpr const char* kFooterPhrases =
    R"((?:note|source):|(?:[\d.,]+|total|number of|no) (?:row|record|line)s?\b|no data\b|)"
    R"(end of (?:the )?(?:file|data|report|export|list|statement)|copyright \PL|)"
    R"((?:generated|exported|printed) (?:at|by|from|on)\b)";

bool is_total(const Row& row) {
  static const RE2 labels(fmt::format("(?i){}", kTotalWords));
  const auto label = std::ranges::find_if_not(row.cells, &Cell::is_empty);
  if (label == row.cells.end()) return false;
  const std::string_view word = label->text.substr(0, label->text.find(':'));
  return RE2::FullMatch(word, labels) && std::ranges::any_of(row.cells, is_measure, &Cell::text);
}

// Splits off the last line of `text`.
std::string_view pop_line(std::string_view& text, std::string_view line_break) {
  const std::size_t at = text.rfind(line_break);
  std::string_view line = at == std::string::npos ? text : text.substr(at + line_break.size());
  text = text.substr(0, at == std::string::npos ? 0 : at);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

bool is_footer_label(std::string_view text) {
  static const RE2 labels(
      fmt::format(R"((?i)[^\pL\pN]*(?:(?:{}|{})(?:\PL*|\s*:.*)|(?:{}).*)|[-=*_#]{{3}}.*|©.*)",
                  kTotalWords, kOtherFooterWords, kFooterPhrases));
  return RE2::FullMatch(text, labels);
}

bool starts_with_footer_word(std::string_view text) {
  static const RE2 words(
      fmt::format(R"((?i)[^\pL\pN]*(?:{}|{})(?:\PL|$))", kTotalWords, kOtherFooterWords));
  return RE2::Consume(&text, words);
}

Tail find_tail(Text& text, std::uint64_t end, const Layout& layout, bool has_header_record) {
  if (!text.size()) return {};
  end = std::min(end, *text.size());
  const std::uint64_t begin = std::max(layout.data_start, end - std::min(end, kTailBytes));
  const std::string bytes = read_range(text, begin, end - std::min(begin, end));

  const Dialect& dialect = layout.dialect;
  const std::string_view record_end =
      dialect.record_end.empty() ? "\n" : std::string_view(dialect.record_end);
  const ReferenceScanner scanner(dialect);
  const std::size_t width = layout.names.size() + (layout.trailing_delimiter ? 1 : 0);
  std::string_view rest(bytes.data(), bytes.find_last_not_of(" \t\r\n\x1a") + 1);
  const std::string_view last = pop_line(rest, record_end);
  Tail trailer;
  if (is_trailer_record(last, rest, dialect, width, has_header_record ? 1 : 0)) {
    trailer = {1, std::string(last), scan_line(last, dialect).width == width, true};
  } else {
    rest = bytes;
  }
  Tail tail = trailer;
  while (layout.names.size() > 1 && tail.lines <= kMostFooterLines) {
    const std::string_view line = pop_line(rest, record_end);
    if (rest.empty() && (begin > layout.data_start || line.empty())) break;
    const std::vector<Row> rows = scan_rows({line}, scanner, {.rows = 1});
    if (rows.empty() || !rows[0].has_content()) continue;
    const Row& row = rows[0];
    const bool is_full = row.width >= layout.names.size();
    if (is_full && (tail.is_total || !is_total(row))) return tail;
    const bool is_short_record = row.width > 1 && !is_full && is_measure(row.cells[0].text);
    if (is_short_record) break;
    // A quote may close a field that opened on an earlier line.
    const bool has_odd_quotes = !dialect.quote.empty() && count_in(line, dialect.quote) % 2 == 1;
    if (row.is_broken() || (has_odd_quotes && !is_full && row.width > 0)) break;
    tail = {tail.lines + 1, std::string(line), is_full, trailer.has_trailer};
  }
  return trailer;
}

}  // namespace cleave::sniffing
