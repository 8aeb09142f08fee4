#include "formats/delimited/sniff/sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/strings.h"
#include "formats/delimited/sniff/candidates.h"
#include "formats/delimited/sniff/profile.h"
#include "formats/delimited/sniff/words.h"

namespace cleave::sniffing {
namespace {

constexpr std::size_t kMostHeaderRows = 6;
constexpr std::size_t kMostCaptions = 32;
constexpr std::ptrdiff_t kMostWordsInName = 3;

bool has_distinct_names(const Row& row) {
  std::set<std::string_view> names;
  return std::ranges::all_of(row.cells, [&](const Cell& cell) {
    return !cell.text.empty() && names.insert(cell.text).second;
  });
}

class TopFinder {
 public:
  TopFinder(std::span<const Row> rows, const Dialect& dialect, const Hints& hints)
      : rows_(rows), dialect_(dialect), hints_(hints), width_(table_width()) {}

  Top find() {
    if (rows_.empty()) return top_;
    const std::size_t names = hints_.options.skip ? 0 : first_table_row();
    top_.first = names;
    top_.header_dialect = other_spelling(names);
    if (hints_.given.header_rows) {
      top_.header_rows = *hints_.given.header_rows;
      const std::size_t evident = std::min(top_.header_rows, header_end(names) - names);
      top_.first -= groups_above(names, top_.header_rows - evident);
    } else if (is_header(names)) {
      const bool needs_groups = !has_distinct_names(rows_[names]);
      top_.first -= groups_above(names, needs_groups ? kMostHeaderRows : 0);
      const std::size_t end = header_end(names);
      top_.header_rows = end - top_.first;
      top_.may_go_on =
          end < rows_.size() && has_real_names(end) && rows_[end].text != rows_[names].text;
    }
    if (top_.header_rows == 0) top_.header_dialect.reset();
    return top_;
  }

 private:
  [[nodiscard]] std::size_t table_width() const {
    // A few stray delimiters do not make a table of one column.
    const auto split = std::ranges::count_if(rows_, [](const Row& row) { return row.width > 1; });
    const bool ends_whole = !rows_.empty() && rows_.back().width == 1;
    if (ends_whole && rows_[0].width == 1 && 2 * static_cast<std::size_t>(split) < rows_.size()) {
      return 1;
    }
    // A short table may follow more lines of captions than it has rows.
    const std::size_t usual = usual_width(rows_);
    const auto tail = std::ranges::find_if(rows_.rbegin(), rows_.rend(), [&](const Row& row) {
      return row.width != rows_.back().width;
    });
    const bool is_own_table = tail - rows_.rbegin() >= 2 && rows_.back().width >= 2 * usual &&
                              holds_only_names(*tail.base());
    return is_own_table ? rows_.back().width : usual;
  }

  [[nodiscard]] Profile below(std::size_t index) const {
    return {rows_.subspan(index + 1), width_};
  }
  [[nodiscard]] Votes votes_on(std::size_t index) const {
    return below(index).compare(rows_[index]);
  }

  // Header and records may differ by a delimiter at the end.
  [[nodiscard]] bool fits(const Row& row) const {
    return row.width == width_ || (row.width == width_ + 1 && row.ends_empty) ||
           (row.width + 1 == width_ && row.width > 1 && rows_.back().ends_empty);
  }

  [[nodiscard]] bool follows_gap(std::size_t index) const {
    return index > 0 && rows_[index - 1].next != rows_[index].begin;
  }

  [[nodiscard]] bool is_full(const Row& row) const { return fits(row) && 2 * row.filled > width_; }

  [[nodiscard]] bool is_record(std::size_t index) const {
    return is_full(rows_[index]) && votes_on(index).show_data();
  }

  // A caption's one value may stand above its like by chance: `Count,5,,,`.
  [[nodiscard]] bool is_sparse_record(std::size_t index) const {
    return !holds_only_names(rows_[index]) &&
           votes_on(index).data > (is_measure(rows_[index].cells[0].text) && index == 0 ? 0 : 1);
  }

  [[nodiscard]] bool is_evident_header(std::size_t index) const {
    const Row& row = rows_[index];
    if (row.filled < 2 && width_ > 1) return false;
    return hints_.name_cells_of(row) ||
           (fits(row) && index + 1 < rows_.size() && votes_on(index).show_header());
  }

  // A line of prose, a remark, or one cell that a spreadsheet padded with delimiters.
  [[nodiscard]] bool is_lone_text(std::size_t index) const {
    const Row& row = rows_[index];
    if (hints_.name_cells_of(row)) return false;
    if (row.text.starts_with('#') && !fits(row)) return true;
    if (row.is_broken()) return row.text.find(dialect_.delimiter) == std::string::npos;
    return row.filled == 1 && (row.width == 1 || (width_ >= 3 && !row.cells[0].is_empty()));
  }

  // `#101,Fix gate` is a record, but `# made by x, y` can have the table's width by chance.
  [[nodiscard]] bool is_remark(std::size_t index) const {
    const Row& row = rows_[index];
    const auto reads_as_remark = [](std::string_view text) {
      return text.starts_with("# ") || text.starts_with("## ") || text == "#";
    };
    if (!row.text.starts_with('#') || hints_.name_cells_of(row)) return false;
    if (!fits(row))
      return hints_.given.preset.empty() &&
             !(row.width > 2 && is_near_width(row) && row.text[1] != ' ');
    if (hints_.given.header_rows == 0U || !reads_as_remark(row.text)) return false;
    if (reads_as_remark(rows_[index + 1].text) || is_evident_header(index + 1)) return true;
    return width_ <= 2 && index > 0 && !votes_on(index + 1).show_data();
  }

  // Wide enough to be a damaged row of the table.
  [[nodiscard]] bool is_near_width(const Row& row) const { return 2 * row.width > width_; }

  // Whether a row that could be a header only introduces a fuller one: `Account,Ann Lee,,,`.
  [[nodiscard]] bool is_caption(std::size_t index) const {
    const Row& row = rows_[index];
    if (hints_.name_cells_of(row)) return false;
    // Data frames leave the name of their index empty.
    if (row.cells[0].is_empty() && row.filled + 1 == width_ && row.filled > 1) return false;
    for (std::size_t next = index + 1; next < std::min(rows_.size(), index + kMostCaptions);
         ++next) {
      const Row& later = rows_[next];
      const bool outdoes = 3 * row.filled <= 2 * later.filled ||
                           (follows_gap(next) && row.filled <= later.filled && next > index + 1);
      if (outdoes && later.text != row.text && has_real_names(next)) {
        return true;
      }
      if (is_record(next)) break;
    }
    return false;
  }

  // Whether the row names records that have too many fields or too few.
  [[nodiscard]] bool heads_damaged_records(std::size_t index) const {
    const Row& row = rows_[index];
    if (row.filled < 2 || !is_near_width(row) || !holds_only_names(row)) return false;
    for (std::size_t next = index + 1; next < rows_.size(); ++next) {
      if (follows_gap(next) && holds_only_names(rows_[next])) return false;
      if (fits(rows_[next])) return next > index + 1 || !has_real_names(next);
    }
    return false;
  }

  [[nodiscard]] bool has_real_names(std::size_t index) const {
    return holds_only_names(rows_[index]) && is_evident_header(index);
  }

  // The first row that types show to be a header, if nothing above it can belong to the table.
  [[nodiscard]] std::optional<std::size_t> evident_header(std::size_t from) const {
    std::size_t captions = 0;
    for (std::size_t index = from; index < rows_.size() && captions < kMostCaptions; ++index) {
      const Row& row = rows_[index];
      if (!fits(row) && !hints_.name_cells_of(row)) {
        if (heads_damaged_records(index)) break;
      } else if (is_evident_header(index)) {
        if (!is_caption(index)) return index;
      } else if (is_full(row) ? is_record(index) || !is_caption(index) : is_sparse_record(index)) {
        break;
      }
      captions += fits(row) && row.filled > 1 ? 1 : 0;
    }
    return std::nullopt;
  }

  std::size_t first_table_row() {
    std::size_t first = 0;
    while (first + 1 < rows_.size() && is_remark(first)) ++first;
    if (hints_.given.header_rows == 0U) return first;
    if (width_ == 1) return after_title_of_list(first);
    const std::optional<std::size_t> header = evident_header(first);
    const std::size_t start = header ? *header : after_titles(first);
    question_table(rows_.subspan(first, start - first));
    return start;
  }

  // In one column, only an empty row and a word above typed values can set off a title.
  [[nodiscard]] std::size_t after_title_of_list(std::size_t from) const {
    if (rows_[from].text.find(' ') == std::string::npos) return from;
    for (std::size_t index = from + 1; index < std::min(from + 4, rows_.size()); ++index) {
      if (!holds_only_names(rows_[index - 1])) break;
      const bool is_set_off = follows_gap(index) || rows_[index - 1].text == "\"\"";
      if (is_set_off && fits(rows_[index]) && votes_on(index).header > 0) return index;
    }
    return from;
  }

  // Lines that make a table of their own are too much to drop as titles.
  void question_table(std::span<const Row> titles) {
    const std::size_t width = usual_width(titles);
    const auto rows = std::ranges::count_if(
        titles, [&](const Row& row) { return row.width == width && 2 * row.filled > width; });
    if (width < 2 || rows < 3) return;
    const Profile profile(titles.subspan(1), width);
    // Captions are labels with a value each, and their values are of mixed kinds.
    if (!profile.is_typed(0) && (profile.typed_columns() == 0 || (width == 2 && rows < 8))) return;
    top_.doubt = LayoutDoubt{
        titles[0].begin,
        fmt::format("a table of {} columns stands above one of {}. Use --skip to reach the second, "
                    "or --skip 0 and --skip-footer or --rejects to read the first",
                    width, width_),
        OptionValue{"skip", ""}};
  }

  // How many of the rows straight above the names, up to `most`, name groups of columns.
  [[nodiscard]] std::size_t groups_above(std::size_t names, std::size_t most) const {
    std::size_t index = names;
    while (index > 0 && names - index < most && !follows_gap(index) && fits(rows_[index - 1]) &&
           (hints_.given.header_rows || !is_lone_text(index - 1)) && !is_remark(index - 1)) {
      --index;
    }
    return names - index;
  }

  // With no types to go by, only lines that cannot be rows of the table are titles.
  std::size_t after_titles(std::size_t from) {
    std::size_t first = from;
    for (std::size_t index = from; index + 1 < rows_.size(); ++index) {
      const bool is_last_line = fits(rows_[index + 1]) && !is_lone_text(index + 1);
      if (is_last_line && !follows_gap(index + 1) && other_spelling(index)) return index;
      const bool is_padded = rows_[index].width > 1 && is_lone_text(index);
      // Only spreadsheets pad their titles, and they write no control bytes.
      if (is_padded && is_control(dialect_.delimiter[0])) break;
      if (is_padded && fits(rows_[index]) && !follows_gap(index + 1) && is_last_line &&
          !(holds_only_names(rows_[index + 1]) && has_distinct_names(rows_[index + 1]))) {
        break;  // A record with one value.
      }
      if (index == first && is_lone_text(index)) {
        ++first;
      } else if (rows_[index].is_broken() || is_near_width(rows_[index])) {
        break;
      } else if (follows_gap(index + 1) && is_last_line && holds_only_names(rows_[index + 1])) {
        first = index + 1;
      }
    }
    if (first > from && !follows_gap(first)) question_title(first - 1);
    return first;
  }

  // Whether a lone line could as well be a name or a value, and nothing below it says otherwise.
  [[nodiscard]] bool may_be_no_title(std::size_t index) const {
    const std::string_view text = rows_[index].cells[0].text;
    if (index > 0 || std::ranges::count(text, ' ') >= kMostWordsInName || text.ends_with(':') ||
        std::ranges::any_of(text, is_digit)) {
      return false;
    }
    const Row& next = rows_[index + 1];
    if (holds_only_names(next) && std::ranges::any_of(next.cells, is_usual_name, &Cell::text)) {
      return false;
    }
    // The items of a list are all of one kind.
    const Profile body = below(index);
    for (std::size_t column = 1; column < body.size(); ++column) {
      if (body.kind(column) != body.kind(0)) return false;
    }
    return true;
  }

  // `name` above `Lee, Ann` and `Voss, Bo` is no title, and nor is `Lee,,` above `Voss,Bo,Rome`.
  void question_title(std::size_t index) {
    const Row& row = rows_[index];
    if (row.is_broken() || row.text.starts_with('#')) return;
    const auto ask = [&](std::string message) {
      top_.doubt = LayoutDoubt{row.begin, std::move(message), OptionValue{"skip", ""}};
    };
    if (row.width > 1) {
      if (!may_be_no_title(index)) return;
      ask(
          fmt::format("'{}' could be a title or a record. If it is a title, leave it out with "
                      "--skip; if it is a record, use --header-rows 0",
                      visible(row.text, 60)));
      return;
    }
    const bool is_phrase = std::ranges::count(trim(row.text), ' ') > 0;
    const bool is_prose = dialect_.delimiter == ", " || rows_[index + 1].width != width_;
    if (is_prose || is_measure(row.text) || (!is_phrase && width_ < 3) || may_be_no_title(index)) {
      ask(
          fmt::format("'{}' has one field, but the lines below it have {} when split at '{}'. If "
                      "it is a title, leave it out with --skip; if it names the only column, use "
                      "--absorb with that name, or another --delimiter",
                      visible(row.text, 60), width_, visible(dialect_.delimiter)));
    }
  }

  // The dialect under which a row that does not fit holds one name for each column.
  [[nodiscard]] std::optional<Dialect> other_spelling(std::size_t index) const {
    const Row& row = rows_[index];
    if (width_ == 1 || row.width > 1 || index + 1 == rows_.size()) return std::nullopt;
    std::vector<Dialect> spellings;
    if (row.is_broken()) spellings.push_back({.delimiter = dialect_.delimiter, .quote = ""});
    for (const char* delimiter : {",", ";", "\t", "|", "，"}) {
      spellings.push_back({.delimiter = delimiter});
    }
    // Any title splits at spaces, so that counts only where the next row cannot be the header.
    // Two words are as likely to be one name.
    if (width_ > 2 && is_record(index + 1))
      spellings.push_back({.delimiter = std::string(kSpaceRuns)});
    for (const Dialect& spelling : spellings) {
      const std::vector<Row> read = scan_rows({row.text}, ReferenceScanner(spelling), {2, 0});
      if (read.size() == 1 && fits(read[0]) && holds_only_names(read[0])) return spelling;
    }
    return std::nullopt;
  }

  bool is_header(std::size_t index) {
    const Row& row = rows_[index];
    if (top_.header_dialect || hints_.name_cells_of(row)) return true;
    if (row.is_broken())
      return std::ranges::none_of(split(row.text, dialect_.delimiter), is_measure);
    if (!fits(row) || index + 1 == rows_.size()) {
      return holds_only_names(row) ? !is_declared_by_position(row) || !fits(row)
                                   : index + 1 == rows_.size() && votes_on(index).show_header();
    }
    const Votes votes = votes_on(index);
    if (votes.show_header()) return true;
    if (votes.corner_is_value) return false;
    if (votes.header > 0 && (votes.header == votes.data || votes.corner_is_name) &&
        !is_declared_by_position(row)) {
      top_.doubt =
          LayoutDoubt{row.begin,
                      fmt::format("'{}' looks like a header in some columns and like a record in "
                                  "others. Say which it is with --header-rows 1 or 0",
                                  visible(row.text, 60)),
                      OptionValue{"header-rows", votes.corner_is_name ? "1" : "0"}};
      return votes.corner_is_name;
    }
    const bool is_sparse = 2 * row.filled < row.width &&
                           (below(index).typed_columns() > 0 || is_full(rows_[index + 1]));
    return !votes.show_data() && !is_sparse && !is_declared_by_position(row);
  }

  // A schema that covers every column and shares no name with the row supplies the names itself.
  [[nodiscard]] bool is_declared_by_position(const Row& row) const {
    const auto is_declared = [&](const Cell& cell) {
      return std::ranges::any_of(hints_.names, [&](const std::string& name) {
        return equals_ignoring_case(name, cell.text);
      });
    };
    return hints_.declared_columns == row.width && std::ranges::none_of(row.cells, is_declared);
  }

  // Plain units above typed columns: `,kg,-,$`. Beside a text value, one alone could be chance.
  [[nodiscard]] static bool holds_units(const Row& row, const Profile& body) {
    std::size_t units = 0;
    std::size_t words = 0;
    std::size_t texts = 0;
    for (std::size_t column = 0; column < std::min(body.size(), row.cells.size()); ++column) {
      const std::string_view text = row.cells[column].text;
      if (text.empty() || text == "-") continue;
      ++(!body.is_typed(column) ? texts : is_unit(text) ? units : words);
    }
    return units >= 2 ? units >= words : units == 1 && texts == 0 && row.cells[0].is_empty();
  }

  // Whether a row of names leaves it to the next row to tell some columns apart.
  [[nodiscard]] static bool names_groups(const Row& names, const Row& next, const Profile& body) {
    if (names.cells.size() < 2 || has_distinct_names(names)) return false;
    const std::string_view corner = names.cells[0].text;
    const std::string_view below = next.cells[0].text;
    const bool is_group = names.cells[1].is_empty() || names.cells[1].text == corner;
    return is_group || body.is_typed(0) || below.empty() || below == corner || is_usual_name(below);
  }

  // A further row of names or of units. Words in columns of numbers may be only bad values, and
  // a doubtful row loses nothing by staying a record.
  [[nodiscard]] bool continues_header(std::size_t names, std::size_t index) const {
    const Row& row = rows_[index];
    const Profile body = below(index);
    if (holds_units(row, body)) return true;
    const Votes votes = body.compare(row);
    if (votes.data + votes.weak_data > 0) return false;
    std::set<std::string_view> words;
    for (std::size_t column = 0; column < std::min(body.size(), row.cells.size()); ++column) {
      const std::string_view text = row.cells[column].text;
      if (body.is_typed(column) && !text.empty() && std::ranges::none_of(text, is_digit)) {
        words.insert(text);
      }
    }
    if (votes.header < 2 || words.size() < 2) return false;
    return hints_.given.header_rows || names_groups(rows_[names], row, body) ||
           (votes.corner_is_name && words.size() >= 3) ||
           std::ranges::equal(row.cells, rows_[names].cells, {}, &Cell::text, &Cell::text);
  }

  // The row after the last one of a header. An exact copy of `names` is only a repeated header.
  [[nodiscard]] std::size_t header_end(std::size_t names) const {
    std::size_t end = names + 1;
    if (!hints_.given.header_rows && hints_.name_cells_of(rows_[names])) return end;
    const std::size_t limit = std::min(names + kMostHeaderRows, rows_.size() - 1);
    for (std::size_t index = end; index < limit; ++index) {
      const Row& row = rows_[index];
      if (!fits(row) || follows_gap(index) || !holds_only_names(row)) break;
      if (row.text == rows_[names].text) continue;
      if (continues_header(names, index)) {
        end = index + 1;
      } else if (has_distinct_names(rows_[names])) {
        break;
      }
    }
    return end;
  }

  std::span<const Row> rows_;
  const Dialect& dialect_;
  const Hints& hints_;
  std::size_t width_;
  Top top_;
};

}  // namespace

Top find_top(std::span<const Row> rows, const Dialect& dialect, const Hints& hints) {
  return TopFinder(rows, dialect, hints).find();
}

}  // namespace cleave::sniffing
