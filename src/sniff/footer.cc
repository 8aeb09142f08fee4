#include "sniff/footer.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/strings.h"
#include "sniff/profile.h"
#include "sniff/sample.h"

namespace cleave::sniffing {
namespace {

constexpr std::size_t kTailBytes = 4 << 10;
constexpr std::size_t kMostFooterLines = 8;

bool is_total(const Row& row) {
  constexpr std::array<std::string_view, 12> kLabels{"total", "totals", "grand total", "sum",
                                                     "summe", "gesamt", "totaal",      "totale",
                                                     "Итого", "合计",   "总计",        "合計"};
  const auto label = std::ranges::find_if_not(row.cells, &Cell::is_empty);
  if (label == row.cells.end()) return false;
  const std::string_view word = label->text.substr(0, label->text.find(':'));
  return std::ranges::any_of(kLabels,
                             [&](auto each) { return equals_ignoring_case(each, word); }) &&
         std::ranges::any_of(row.cells, is_measure, &Cell::text);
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

Footer find_footer(Text& text, std::uint64_t end, const Layout& layout) {
  if (!text.size() || layout.names.size() < 2) return {};
  end = std::min(end, *text.size());
  const std::uint64_t begin = std::max(layout.data_start, end - std::min(end, kTailBytes));
  std::string tail(end - std::min(begin, end), '\0');
  tail.resize(text.read_at(begin, tail));

  const Dialect& dialect = layout.dialect;
  const std::string_view record_end =
      dialect.record_end.empty() ? "\n" : std::string_view(dialect.record_end);
  const ReferenceScanner scanner(dialect);
  Footer footer;
  for (std::string_view rest = tail; footer.lines <= kMostFooterLines;) {
    const std::string_view line = pop_line(rest, record_end);
    if (rest.empty() && (begin > layout.data_start || line.empty())) break;
    const std::vector<Row> rows = scan_rows({line}, scanner, {.rows = 1});
    if (rows.empty() || !rows[0].has_content()) continue;
    const Row& row = rows[0];
    const bool is_full = row.width >= layout.names.size();
    if (is_full && (footer.is_total || !is_total(row))) return footer;
    const bool is_short_record = row.width > 1 && !is_full && is_measure(row.cells[0].text);
    if (is_short_record) break;
    // A quote may close a field that opened on an earlier line.
    if (row.is_broken() || (!dialect.quote.empty() && !is_full && row.width > 0 &&
                            split(line, dialect.quote).size() % 2 == 0)) {
      break;
    }
    footer = {footer.lines + 1, std::string(line), is_full};
  }
  return {};
}

}  // namespace cleave::sniffing
