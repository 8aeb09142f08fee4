#include "formats/delimited/sniff/sections.h"

namespace cleave::sniffing {

Sections find_sections(std::span<const Row> rows, const Dialect& dialect, const Hints& hints) {
  Sections sections;
  if (rows.empty()) return sections;
  const TableRows table(rows, dialect, hints);

  const std::size_t names = hints.options.skip ? 0 : skip_preamble(table, sections.doubt);
  const auto [begin, end] = find_header(table, names, sections.doubt);
  sections.preamble = rows.first(begin);
  sections.header = rows.subspan(begin, end - begin);
  sections.header_dialect = table.header_dialect(names);

  // Stage 3: a guessed header may have a rule below it. The rest is the body.
  if (!hints.given.header_rows && begin < end && end < rows.size()) {
    sections.rule = rows.subspan(end, table.is_rule(end) ? 1 : 0);
    sections.header_may_go_on = table.is_header_of_words(end) && rows[end].text != rows[names].text;
  }
  sections.body = rows.subspan(end + sections.rule.size());
  return sections;
}

}  // namespace cleave::sniffing
