#include "sniff/control_records.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/strings.h"
#include "sniff/candidates.h"
#include "sniff/dialect_search.h"
#include "sniff/profile.h"

namespace cleave::sniffing {
namespace {

constexpr std::size_t kLongestTrailerBytes = 4 << 10;
constexpr std::size_t kLeastRecordsWithOneType = 2;

// Either group is the mark. One of digits is a whole field, or starts a line without fields.
constexpr const char* kHeaderMarks = R"(("?(?:(?i:h|hdr|header)|HD|HEAD|FH|FHDR))(?:[^\pL_]|$))"
                                     R"(|("?(?:0{1,4}|0?1|10))(?:[^\w.:]|\w{6}[\w ]*$))";
constexpr const char* kTrailerMarks =
    R"(("?(?:(?i:t|trl|trailer|footer)|TR|TLR|TRLR|TRAIL|TAIL|FT|FTR|EOF|END))(?:[^\pL_]|$))"
    R"(|("?(?:9{1,4}|09|90))(?:[^\w.:]|\w{6}[\w ]*$))";

std::string_view mark_of(std::string_view line, const RE2& marks) {
  std::string_view letters;
  std::string_view digits;
  if (!RE2::Consume(&line, marks, &letters, &digits)) return {};
  return letters.empty() ? digits : letters;
}

std::string_view header_mark(std::string_view line) {
  static const RE2 marks(kHeaderMarks);
  return mark_of(line, marks);
}

bool is_number_mark(std::string_view mark) { return is_digit(mark.back()); }

// Whether one of `rows` starts as `line` does, whose mark is then only a value. `T100` and `T|`
// start differently.
bool mark_recurs(std::string_view line, std::string_view mark, std::span<const Row> rows) {
  const auto is_in_code = [&](std::string_view text) {
    return text.size() > mark.size() && is_alnum(text[mark.size()]);
  };
  return std::ranges::any_of(rows, [&](const Row& row) {
    return row.text.starts_with(mark) && is_in_code(row.text) == is_in_code(line);
  });
}

// Whether the row has another width than the records, or a number in a column of text.
bool differs_from(const Row& row, std::span<const Row> records, std::size_t width) {
  if (row.width != width) return true;
  const Profile profile(records, width);
  for (std::size_t column = 1; column < profile.size(); ++column) {
    if (profile.kind(column) == ValueKind::kText && is_measure(row.cells[column].text)) return true;
  }
  return false;
}

// Whether the first column tells a line with `mark` from the records. It does if they all have one
// record type there, such as `D` or `01`, or if it holds numbers or dates and the mark is a word.
bool first_column_excludes(std::string_view mark, std::span<const Row> records, std::size_t width) {
  const auto has_first_type = [&](const Row& row) {
    return row.width > 1 && row.cells[0].text == records[0].cells[0].text;
  };
  return (records.size() >= kLeastRecordsWithOneType &&
          std::ranges::all_of(records, has_first_type)) ||
         (!is_number_mark(mark) && width > 0 && Profile(records, width).is_typed(0));
}

// The last line that is not blank, as a view into `text`.
std::string_view last_line_of(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n\x1a") + 1);
  return text.substr(text.find_last_of("\r\n") + 1);
}

// Looks at the very end, even below a footer that the caller skips, if that is cheap to reach.
bool ends_with_trailer_mark(Text& text) {
  const std::uint64_t size = text.size().value_or(0);
  std::string tail(std::min<std::uint64_t>(size, kLongestTrailerBytes), '\0');
  tail.resize(text.read_at(size - tail.size(), tail));
  return !trailer_mark(last_line_of(tail)).empty();
}

bool holds_date(std::string_view line) {
  static const RE2 date(R"(\d{6}|\d\d[-/.]\d\d[-/.]\d\d)");
  return RE2::PartialMatch(line, date);
}

// `H,W,D` names columns and `H,3,5` may be a record, so a mark alone proves nothing.
bool is_header_record(std::string_view line, Window below, bool has_trailer, const Hints& hints) {
  const std::string_view mark = header_mark(line);
  if (!has_trailer && (is_number_mark(mark) || !holds_date(line))) return false;
  const Trial table = search_dialect(below, hints).best;
  const Row own = scan_rows({line}, ReferenceScanner(table.dialect), {.rows = 1}).at(0);
  if (hints.name_cells_of(own)) return false;
  if (table.rows.empty()) return has_trailer && !is_number_mark(mark) && holds_date(line);

  const std::span<const Row> rows = table.rows;
  const bool is_above_names = holds_only_names(rows[0]);
  const bool fits = own.width == table.width;
  if ((fits || !has_trailer) && mark_recurs(line, mark, rows)) return false;
  if (hints.given.header_rows > 0U && !is_above_names) return false;
  if (hints.given.header_rows == 0U && fits) return false;
  if (!fits && !is_number_mark(mark)) return true;
  if (is_above_names && Profile(rows.subspan(1), table.width).compare(rows[0]).show_header()) {
    return true;
  }
  if (holds_only_names(own)) return false;
  const bool has_own_date =
      holds_date(line) && (!is_number_mark(mark) || !holds_date(rows[0].text));
  return first_column_excludes(mark, rows, table.width) || (has_trailer && has_own_date);
}

}  // namespace

std::string_view trailer_mark(std::string_view line) {
  static const RE2 marks(kTrailerMarks);
  return mark_of(line, marks);
}

Body find_body(Text& text, Window top, const Hints& hints) {
  const std::string_view first = top.text.substr(0, top.text.find_first_of("\r\n"));
  if (first.size() == top.text.size() && !top.at_end) return {};
  const std::string_view last = top.at_end ? last_line_of(top.text) : "";
  const bool may_open =
      !hints.options.skip && hints.given.header_rows <= 1U && !header_mark(first).empty();
  // With an odd number of quotes, the line may be the end of a quoted field.
  const bool may_close = last.data() != first.data() && !hints.options.skip_footer &&
                         !trailer_mark(last).empty() && count_in(last, "\"") % 2 == 0;
  const std::size_t end = may_close ? last.data() - top.text.data() : std::string_view::npos;
  const Window rest{top.text.substr(0, end), top.at_end};

  const std::size_t line_end = top.text.substr(first.size()).starts_with("\r\n") ? 2 : 1;
  std::size_t begin = may_open ? std::min(first.size() + line_end, rest.text.size()) : 0;
  if (may_open && !is_header_record(first, rest.from(begin), ends_with_trailer_mark(text), hints)) {
    begin = 0;
  }
  if (!may_close) return {begin};
  const Trial table = search_dialect(rest.from(begin), hints).best;
  const Row row = scan_rows({last}, ReferenceScanner(table.dialect), {.rows = 1}).at(0);
  const std::span<const Row> above = table.rows;
  const bool closes = (begin > 0 || above.size() > 1) &&
                      is_trailer_record(row, above.subspan(above.empty() ? 0 : 1), table.width,
                                        begin > 0 || hints.options.skip > 0U);
  return closes ? Body{begin, end} : Body{begin};
}

bool is_trailer_record(const Row& last, std::span<const Row> above, std::size_t width,
                       bool has_header_record) {
  const std::string_view mark = trailer_mark(last.text);
  if (mark.empty()) return false;
  if (last.width == width &&
      (mark_recurs(last.text, mark, above) || std::ranges::none_of(last.text, is_digit))) {
    return false;
  }
  // Each sign is weak: `99,x` can be a record that was cut short, and `T,5` a whole one.
  const std::array signs{has_header_record, !is_number_mark(mark), differs_from(last, above, width),
                         first_column_excludes(mark, above, width)};
  return std::ranges::count(signs, true) >= 2;
}

}  // namespace cleave::sniffing
