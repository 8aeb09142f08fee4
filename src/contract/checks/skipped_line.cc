#include "contract/checks/skipped_line.h"

#include <algorithm>
#include <memory>

#include "core/strings.h"
#include "formats/fixed/fixed_width.h"
#include "formats/regex/line_pattern.h"
#include "scan/reference.h"

namespace cleave {
namespace {

constexpr std::size_t kMostLinesAbove = 24;

Fields matched_fields(std::string_view line, const std::string& regex) {
  const auto pattern = std::make_shared<const LinePattern>(regex);
  std::vector<std::uint32_t> bounds(2 * pattern->columns());
  Fields fields;
  if (!is_utf8(line) || LineMatcher(pattern).match(line, bounds) != LineMatcher::Result::kMatch) {
    return fields;
  }
  for (std::size_t at = 0; at < bounds.size(); at += 2) {
    const std::size_t size = bounds[at + 1] - bounds[at];
    fields.emplace_back(size == 0 ? "" : line.substr(bounds[at], size));
  }
  return fields;
}

Fields delimited_fields(std::string line, const Layout& layout) {
  const ReferenceScanner scanner(layout.dialect);
  Record record;
  scanner.scan(line, 0, true, record);
  if (record.status == RecordStatus::kUnclosedQuote) {
    scanner.scan(line += layout.dialect.quote, 0, true, record);
  }
  Fields fields;
  if (record.status != RecordStatus::kOk) return fields;
  for (const FieldSpan field : record.fields) fields.push_back(scanner.value_of(line, field));
  if (layout.trailing_delimiter && fields.size() > layout.names.size() && fields.back().empty()) {
    fields.pop_back();
  }
  return fields;
}

}  // namespace

std::vector<std::string_view> lines_above(const SkippedFooter& footer) {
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

Fields fields_of(std::string_view line, const Layout& layout, const Options& options) {
  if (!options.regex.empty()) return matched_fields(line, options.regex);
  if (!options.widths.empty()) return loose_cells(line, parse_widths(options.widths));
  return layout.syntax == Syntax::kFields ? delimited_fields(std::string(line), layout) : Fields();
}

std::vector<Fields> records_above(const SkippedFooter& footer, const Options& options) {
  std::vector<Fields> records;
  for (const std::string_view line : lines_above(footer)) {
    Fields fields = fields_of(line, footer.layout, options);
    if (fields.size() == footer.layout.names.size()) records.push_back(std::move(fields));
  }
  return records;
}

}  // namespace cleave
