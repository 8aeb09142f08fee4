#include "formats/delimited/sniff/table_rows.h"

#include <algorithm>

#include "core/contains.h"

namespace cleave::sniffing {
namespace {

std::size_t table_width(std::span<const Row> rows) {
  // A single column stays one although a few of its values hold the delimiter.
  const auto split = std::ranges::count_if(rows, [](const Row& row) { return row.width > 1; });
  const std::size_t last = rows.back().width;
  if (last == 1 && rows[0].width == 1 && 2 * split < std::ssize(rows)) return 1;
  // Captions may outnumber the rows of a short table. It then shows as a much wider run of rows at
  // the end, which starts with names.
  const std::size_t usual = usual_width(rows);
  const auto above =
      std::find_if(rows.rbegin(), rows.rend(), [&](const Row& row) { return row.width != last; });
  const bool ends_in_table =
      above - rows.rbegin() >= 2 && last >= 2 * usual && holds_only_names(*above.base());
  return ends_in_table ? last : usual;
}

}  // namespace

TableRows::TableRows(std::span<const Row> sampled, const Dialect& found, const Hints& given)
    : rows(sampled), dialect(found), hints(given), width(table_width(sampled)) {}

bool TableRows::fits(const Row& row) const {
  return row.width == width || (row.width == width + 1 && row.ends_empty) ||
         (row.width + 1 == width && row.width > 1 && rows.back().ends_empty);
}

bool TableRows::is_full(std::size_t index) const {
  return fits(index) && 2 * rows[index].filled > width;
}

bool TableRows::follows_blank_line(std::size_t index) const {
  return index > 0 && rows[index - 1].next != rows[index].begin;
}

bool TableRows::is_record(std::size_t index) const {
  return is_full(index) && votes(index).show_data();
}

bool TableRows::is_evident_header(std::size_t index) const {
  if (rows[index].filled < 2 && width > 1) return false;
  return hints.name_cells_of(rows[index]) ||
         (fits(index) && index + 1 < size() && votes(index).show_header());
}

bool TableRows::is_header_of_words(std::size_t index) const {
  return holds_only_names(rows[index]) && is_evident_header(index);
}

bool TableRows::is_lone_text(std::size_t index) const {
  const Row& row = rows[index];
  if (hints.name_cells_of(row)) return false;
  if (row.text.starts_with('#') && !fits(row)) return true;
  if (row.is_broken()) return !contains(row.text, dialect.delimiter);
  return row.filled == 1 && (row.width == 1 || (width >= 3 && !row.cells[0].is_empty()));
}

// `#101,Fix gate` is a record, but `# made by x, y` is a comment that has two fields by chance.
bool TableRows::is_comment(std::size_t index) const {
  const Row& row = rows[index];
  const auto has_comment_mark = [](std::string_view text) {
    return text.starts_with("# ") || text.starts_with("## ") || text == "#";
  };
  if (!row.text.starts_with('#') || hints.name_cells_of(row)) return false;
  if (!fits(row)) {
    const bool is_damaged_record = row.width > 2 && nearly_fits(index) && row.text[1] != ' ';
    return hints.given.preset.empty() && !is_damaged_record;
  }
  if (hints.given.header_rows == 0U || !has_comment_mark(row.text)) return false;
  if (has_comment_mark(rows[index + 1].text) || is_evident_header(index + 1)) return true;
  return width <= 2 && index > 0 && !votes(index + 1).show_data();
}

bool TableRows::is_rule(std::size_t index) const {
  const Row& row = rows[index];
  return contains(row.text, "---") && 2 * row.filled >= row.width &&
         contains_only(row.text, "-+:| " + dialect.delimiter);
}

std::optional<Dialect> TableRows::header_dialect(std::size_t index) const {
  const Row& row = rows[index];
  if (width == 1 || row.width > 1 || index + 1 == size()) return std::nullopt;
  std::vector<Dialect> others;
  if (row.is_broken()) others.push_back({.delimiter = dialect.delimiter, .quote = ""});
  for (const char* other : {",", ";", "\t", "|", "，"}) others.push_back({.delimiter = other});
  // Any title splits at spaces, so they count only if the next row cannot be the header. Two words
  // are as likely to be one name.
  if (width > 2 && is_record(index + 1)) others.push_back({.delimiter = std::string(kSpaceRuns)});
  for (const Dialect& other : others) {
    const std::vector<Row> read = scan_rows({row.text}, ReferenceScanner(other), {.rows = 2});
    if (read.size() == 1 && fits(read[0]) && holds_only_names(read[0])) return other;
  }
  return std::nullopt;
}

}  // namespace cleave::sniffing
