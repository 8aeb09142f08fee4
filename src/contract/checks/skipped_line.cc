#include "contract/checks/skipped_line.h"

#include <algorithm>

#include "core/strings.h"
#include "formats/delimited/sniff/sniff.h"
#include "formats/format.h"
#include "scan/field_scanner.h"
#include "scan/reference.h"

namespace cleave {
namespace {

constexpr std::size_t kMostLinesAbove = 24;

std::vector<std::string_view> last_lines_above(const SkippedFooter& footer) {
  const Layout& layout = footer.layout;
  const std::uint64_t body = footer.begin - std::min(footer.begin, layout.data_start);
  const bool has_all = body <= footer.above.size();
  const std::string_view text =
      std::string_view(footer.above).substr(has_all ? footer.above.size() - body : 0);
  std::vector<std::string_view> lines =
      split(text, layout.dialect.record_end.empty() ? "\n" : layout.dialect.record_end);
  if (!has_all) lines.erase(lines.begin());
  for (std::string_view& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
  lines.erase(lines.begin(), lines.end() - std::min<int>(std::ssize(lines), kMostLinesAbove));
  return lines;
}

// In a file that has only this line, the line must give its own dialect. A header leaves the layout
// without columns, and so never counts as a record.
void sniff_layout_of(SkippedLine& line, const Contract& contract) {
  Options alone = contract.reading;
  alone.skip = 0;
  const auto input = memory_input("", line.text);
  const Layout own = find_layout(*input->open({}), line.text.size(), alone).layout;
  if (own.has_header) return;
  line.layout.dialect = own.dialect;
  for (const ColumnRules& column : contract.columns) line.layout.names.push_back(column.name);
  if (line.layout.names.empty()) line.layout.names = own.names;
}

// A line with an odd number of quotes either ends a record that has line breaks in a quoted field,
// or was cut inside such a field. The nearest other such line tells which.
void join_quoted_lines(SkippedLine& line) {
  const std::string& quote = line.layout.dialect.quote;
  if (quote.empty() || count_occurrences(line.text, quote) % 2 == 0) return;
  std::string joined = line.text;
  for (auto above = line.lines_above.rbegin(); above != line.lines_above.rend(); ++above) {
    joined.insert(0, std::string(*above) + '\n');
    if (count_occurrences(*above, quote) % 2 == 0) continue;
    Record record;
    ReferenceScanner(line.layout.dialect).scan(*above, 0, true, record);
    if (record.status != RecordStatus::kUnclosedQuote) break;
    line.text = std::move(joined);
    return;
  }
  line.is_cut = true;
}

// The cut may lie within a delimiter such as `||`.
void complete_last_delimiter(std::string& text, const Dialect& dialect) {
  if (dialect.splits_on_space_runs() || text.ends_with(dialect.delimiter)) return;
  for (std::size_t size = 1; size < dialect.delimiter.size(); ++size) {
    if (!text.ends_with(dialect.delimiter.substr(0, size))) continue;
    text += dialect.delimiter.substr(size);
    return;
  }
}

}  // namespace

SkippedLine::SkippedLine(const Contract& contract, const SkippedFooter& footer, std::size_t at)
    : layout(footer.layout),
      text(footer.lines[at]),
      is_cut(at + 1 == footer.lines.size() && !footer.ends_in_line_break),
      lines_above(last_lines_above(footer)) {
  for (const std::string_view above : lines_above) {
    Fields record = layout.format->fields_of(above, layout);
    if (record.size() == layout.names.size()) records_above.push_back(std::move(record));
  }
  if (layout.names.empty() && layout.format->is_positional) sniff_layout_of(*this, contract);
  join_quoted_lines(*this);
  if (is_cut) complete_last_delimiter(text, layout.dialect);
  fields = layout.format->fields_of(text, layout);
}

}  // namespace cleave
