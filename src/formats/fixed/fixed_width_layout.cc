// Finds the titles and the header of a file with fixed widths.
#include <algorithm>

#include "column/infer.h"
#include "core/strings.h"
#include "formats/delimited/sniff/sniff.h"
#include "formats/fixed/fixed_width.h"
#include "formats/lines.h"
#include "formats/names.h"
#include "io/input.h"

namespace cleave {
namespace {

constexpr std::size_t kLinesForHeader = 48;

/// `line` as one line of tab-separated text.
std::string with_tabs(std::string_view line, const Widths& widths) {
  std::string text;
  std::vector<std::string> cells = loose_cells(line, widths);
  for (std::string& cell : cells) {
    std::ranges::replace_if(cell, [](char c) { return c == '\t' || c == '\n'; }, ' ');
    text += cell;
    if (&cell != &cells.back()) text += '\t';
  }
  return text;
}

bool is_cut_within_a_word(std::string_view line, const Widths& widths) {
  std::size_t at = 0;
  return std::ranges::any_of(widths, [&](std::uint32_t width) {
    at = skip_characters(line, at, width);
    return at < line.size() && !is_blank(line[at - 1]) && !is_blank(line[at]);
  });
}

/// How many lines stand above one that has a whole name for each column, with no record among
/// them. Cut by width, such a title would pass for a header.
std::size_t count_titles(std::span<const SampledLine> lines, const Widths& widths) {
  const auto is_value = [](const std::string& cell) {
    return kind_of(cell) != ValueKind::kText && kind_of(cell) != ValueKind::kNull;
  };
  const auto is_name = [](const std::string& cell) {
    return kind_of(cell) == ValueKind::kText && cell.find_first_not_of("-= ") != std::string::npos;
  };
  if (lines.empty()) return 0;
  const std::vector<std::string> record = loose_cells(lines.back().text, widths);
  const auto typed =
      static_cast<std::size_t>(std::ranges::find_if(record, is_value) - record.begin());
  for (std::size_t row = 0; typed < record.size() && row < lines.size(); ++row) {
    const std::vector<std::string> cells = loose_cells(lines[row].text, widths);
    if (typed < cells.size() && is_value(cells[typed])) break;
    if (std::ranges::count(cells, "") == 0 && cells.size() == widths.size() &&
        !is_cut_within_a_word(lines[row].text, widths)) {
      return std::ranges::all_of(cells, is_name) ? row : 0;
    }
  }
  return 0;
}

/// Has the sniffer tell titles, header and records apart, as it would in delimited text.
void find_top_of_table(Layout& layout, std::span<const SampledLine> lines, const Widths& widths,
                       const Options& options) {
  std::vector<std::string> rows;
  std::string table;
  const std::size_t titles = options.skip ? 0 : count_titles(lines, widths);
  for (const SampledLine& line : lines) {
    const bool is_title = rows.size() < titles;
    rows.push_back(is_comment(line.text, layout.dialect)
                       ? ""
                       : with_tabs(line.text, is_title ? Widths{1} : widths));
    table += rows.back() + '\n';
  }
  const Options as_table{.in = {.delimiter = "\t", .record_end = "\n", .quote = "", .escape = ""},
                         .skip = options.skip ? std::optional<std::uint64_t>(0) : std::nullopt,
                         .columns = options.columns,
                         .schema = options.schema,
                         .pad = true,
                         .max_record_size = options.max_record_size};
  const Layout found =
      sniff_layout(*memory_input("", table)->open({.binary = true}), table.size(), as_table);

  for (std::size_t row = 0, at = 0; at < found.data_start; at += rows[row++].size() + 1) {
    const std::string& line = lines[row].text;
    if (std::ranges::count(found.header_records, rows[row]) > 0) {
      layout.header_records.push_back(line);
    } else if (is_comment(line, layout.dialect)) {
      ++layout.skipped.requested_lines;
    } else {
      ++(trim(line).empty() ? layout.skipped.empty_rows : layout.skipped.guessed_lines);
    }
    layout.data_start = lines[row].next;
  }
  layout.has_header = found.has_header;
  layout.assumptions.emplace_back(found.has_header ? "a header" : "no header");
  layout.notes = found.notes;
}

}  // namespace

Layout find_width_layout(const Widths& widths, Text& text, std::uint64_t end,
                         const Options& options) {
  Layout layout = start_line_layout(text, end, options);
  const auto lines =
      sample_lines(text, layout.data_start, end, layout.dialect, options,
                   std::max<std::uint64_t>(options.in.header_rows.value_or(kLinesForHeader), 1));
  if (lines.empty() && text.size() == layout.data_start) return layout;
  if (options.in.header_rows) {
    take_header_lines(layout, lines, *options.in.header_rows);
  } else {
    find_top_of_table(layout, lines, widths, options);
  }
  std::vector<std::vector<std::string>> name_rows;
  for (const std::string& header : layout.header_records) {
    name_rows.push_back(loose_cells(header, widths));
  }
  layout.names = sniffing::name_columns(name_rows, widths.size());
  return layout;
}

}  // namespace cleave
