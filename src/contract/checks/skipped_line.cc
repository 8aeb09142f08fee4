#include "contract/checks/skipped_line.h"

#include <algorithm>

#include "core/strings.h"
#include "formats/format.h"

namespace cleave {
namespace {

constexpr std::size_t kMostLinesAbove = 24;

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

std::vector<Fields> records_above(const SkippedFooter& footer) {
  std::vector<Fields> records;
  for (const std::string_view line : lines_above(footer)) {
    Fields fields = footer.layout.format->fields_of(line, footer.layout);
    if (fields.size() == footer.layout.names.size()) records.push_back(std::move(fields));
  }
  return records;
}

}  // namespace cleave
