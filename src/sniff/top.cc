#include "sniff/top.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/strings.h"
#include "sniff/profile.h"

namespace cleave::sniffing {
namespace {

constexpr std::size_t kMostHeaderRows = 4;
constexpr std::size_t kLongestUnit = 8;

bool has_distinct_names(const Row& row) {
  std::set<std::string_view> names;
  return std::ranges::all_of(
      row.cells, [&](const Cell& cell) { return !cell.text.empty() && names.insert(cell.text).second; });
}

class TopFinder {
 public:
  TopFinder(std::span<const Row> rows, const Dialect& dialect, const Hints& hints)
      : rows_(rows), dialect_(dialect), hints_(hints), width_(table_width()) {}

  Top find() {
    if (rows_.empty()) return top_;
    if (!hints_.options.skip) top_.first = first_table_row();
    top_.header_dialect = other_spelling(top_.first);
    if (hints_.given.header_rows) {
      top_.header_rows = *hints_.given.header_rows;
    } else if (is_header(top_.first)) {
      top_.header_rows = count_header_rows();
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
    return usual_width(rows_);
  }

  [[nodiscard]] Profile below(std::size_t index) const { return {rows_.subspan(index + 1), width_}; }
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

  [[nodiscard]] bool is_record(std::size_t index) const {
    return fits(rows_[index]) && 2 * rows_[index].filled > width_ && votes_on(index).show_data();
  }

  [[nodiscard]] bool is_evident_header(std::size_t index) const {
    const Row& row = rows_[index];
    if (hints_.name_a_cell_of(row) && (row.filled > 1 || width_ == 1)) return true;
    return fits(row) && (row.filled > 1 || width_ == 1) && index + 1 < rows_.size() &&
           votes_on(index).show_header();
  }

  // A line of prose, a remark, or one cell that a spreadsheet padded with delimiters.
  [[nodiscard]] bool is_lone_text(std::size_t index) const {
    const Row& row = rows_[index];
    if (row.text.starts_with('#') && !fits(row)) return true;
    if (row.is_broken()) return row.text.find(dialect_.delimiter) == std::string::npos;
    if (width_ == 1 || row.filled > 1 || hints_.name_a_cell_of(row)) return false;
    return row.width == 1 || (width_ >= 3 && !row.cells[0].is_empty());
  }

  // Remarks such as `# made by x, y` can have the table's width by chance.
  [[nodiscard]] bool is_remark(std::size_t index) const {
    const std::string_view text = rows_[index].text;
    if (!(text.starts_with("# ") || text.starts_with("##") || text == "#")) return false;
    if (index + 1 == rows_.size() || hints_.name_a_cell_of(rows_[index])) return false;
    if (rows_[index + 1].text.starts_with("# ") || is_evident_header(index + 1)) return true;
    return (width_ <= 2 && index > 0) && !votes_on(index + 1).show_data();
  }

  // The first evident header that has no record above it.
  [[nodiscard]] std::optional<std::size_t> evident_header(std::size_t from) const {
    std::size_t fitting = 0;
    for (std::size_t index = from; index < rows_.size() && fitting < 24; ++index) {
      const Row& row = rows_[index];
      fitting += fits(row) && 2 * row.filled > width_ ? 1 : 0;
      if (is_evident_header(index) && !is_caption(index)) return index;
      if (is_record(index)) break;
      // Names above records with surplus fields: whatever follows is a record.
      if (!fits(row) && row.filled > 1 && index + 1 < rows_.size() && holds_only_names(row) &&
          !follows_gap(index + 1) && rows_[index + 1].width >= row.width &&
          !holds_only_names(rows_[index + 1]) && 2 * row.width > width_) {
        break;
      }
      if (fits(row) && 2 * row.filled > width_ && !is_caption(index)) break;
    }
    return std::nullopt;
  }

  // Whether a row that could be a header only introduces a fuller one: `Account,Ann Lee,,,`.
  [[nodiscard]] bool is_caption(std::size_t index) const {
    const Row& row = rows_[index];
    if (hints_.name_a_cell_of(row)) return false;
    for (std::size_t next = index + 1; next < std::min(rows_.size(), index + 12); ++next) {
      const Row& later = rows_[next];
      const bool is_fuller = later.filled > row.filled && 3 * row.filled <= 2 * later.filled;
      if ((is_fuller || follows_gap(next)) && holds_only_names(later) && is_evident_header(next) &&
          later.filled >= row.filled && later.text != row.text) {
        // Group names straight above the header belong to it if it needs them.
        const bool is_needed = next == index + 1 && !follows_gap(next) &&
                               (hints_.given.header_rows > 1U || !has_distinct_names(later));
        return !is_needed || !holds_only_names(row);
      }
      if (is_record(next)) break;
    }
    return false;
  }

  std::size_t first_table_row() {
    std::size_t first = 0;
    const bool is_headerless = hints_.given.header_rows == 0U;
    while (first + 1 < rows_.size() && hints_.given.preset.empty() &&
           ((rows_[first].text.starts_with('#') && !fits(rows_[first])) ||
            (!is_headerless && is_remark(first)))) {
      ++first;
    }
    if (is_headerless || width_ == 1) return first;
    if (const auto header = evident_header(first)) return *header;
    return after_titles(first);
  }

  // With no types to go by, only lines that cannot be rows of the table are titles.
  std::size_t after_titles(std::size_t from) {
    std::size_t first = from;
    for (std::size_t index = from; index + 1 < rows_.size(); ++index) {
      const bool is_last_line = fits(rows_[index + 1]) && !is_lone_text(index + 1);
      if (is_last_line && !follows_gap(index + 1) && other_spelling(index)) return index;
      const bool is_padded = rows_[index].width > 1 && is_lone_text(index);
      if (is_padded && fits(rows_[index]) && !follows_gap(index + 1) && is_last_line &&
          !(holds_only_names(rows_[index + 1]) && has_distinct_names(rows_[index + 1]))) {
        break;  // A record with one value.
      }
      if (index == first && is_lone_text(index)) {
        ++first;
      } else if (fits(rows_[index])) {
        break;
      } else if (follows_gap(index + 1) && is_last_line && holds_only_names(rows_[index + 1])) {
        first = index + 1;
      }
    }
    if (first > from && !follows_gap(first)) question_title(first - 1);
    return first;
  }

  // `name` above `Lee, Ann` and `Voss, Bo` is no title.
  void question_title(std::size_t index) {
    const Row& row = rows_[index];
    if (row.width != 1 || row.text.starts_with('#')) return;
    const bool is_phrase = std::ranges::count(trim(row.text), ' ') > 0;
    const bool is_prose = dialect_.delimiter == ", " || rows_[index + 1].width != width_;
    const Votes votes = votes_on(index + 1);
    if (!is_prose && !is_measure(row.text) &&
        (is_phrase || (width_ >= 3 && (index > 0 || !votes.show_data() || votes.data > 0)))) {
      return;
    }
    top_.doubt = LayoutDoubt{
        row.begin,
        fmt::format("'{}' has one field, but the lines below it have {} when split at '{}'. If it "
                    "is a title, leave it out with --skip; if it names the only column, use "
                    "--absorb with that name, or another --delimiter",
                    visible(row.text, 60), width_, visible(dialect_.delimiter)),
        OptionValue{"skip", ""}};
  }

  // The dialect under which a row that does not fit holds one name for each column.
  [[nodiscard]] std::optional<Dialect> other_spelling(std::size_t index) const {
    const Row& row = rows_[index];
    if (width_ == 1 || (row.width > 1 && (fits(row) || 2 * row.width > width_))) return std::nullopt;
    if (index + 1 == rows_.size() || row.filled > 1) return std::nullopt;
    std::vector<Dialect> spellings;
    if (row.is_broken()) spellings.push_back({.delimiter = dialect_.delimiter, .quote = ""});
    for (const char* delimiter : {",", ";", "\t", "|", "，"}) {
      spellings.push_back({.delimiter = delimiter});
    }
    // Any title splits at spaces, so that counts only where the next row cannot be the header.
    if (is_record(index + 1)) spellings.push_back({.delimiter = std::string(kSpaceRuns)});
    for (const Dialect& spelling : spellings) {
      const std::vector<Row> read = scan_rows({row.text}, ReferenceScanner(spelling), {2, 0});
      if (read.size() == 1 && fits(read[0]) && holds_only_names(read[0])) return spelling;
    }
    return std::nullopt;
  }

  bool is_header(std::size_t index) {
    const Row& row = rows_[index];
    if (top_.header_dialect || hints_.name_a_cell_of(row)) return true;
    if (row.is_broken()) return std::ranges::none_of(split(row.text, dialect_.delimiter), is_measure);
    if (!fits(row) || index + 1 == rows_.size()) {
      return holds_only_names(row) ? !is_declared_by_position(row) || !fits(row)
                                   : index + 1 == rows_.size() && votes_on(index).show_header();
    }
    const Votes votes = votes_on(index);
    if (votes.show_header()) return true;
    if (votes.header > 0 && (votes.header == votes.data || votes.corner_is_name) &&
        !is_declared_by_position(row)) {
      top_.doubt = LayoutDoubt{row.begin,
                         fmt::format("'{}' looks like a header in some columns and like a record in "
                                     "others. Say which it is with --header-rows 1 or 0",
                                     visible(row.text, 60)),
                         OptionValue{"header-rows", votes.corner_is_name ? "1" : "0"}};
      return votes.corner_is_name;
    }
    return !votes.show_data() && !is_declared_by_position(row);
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

  // A further row of names or of units. One word in a column of numbers is only a bad value.
  [[nodiscard]] bool continues_header(std::size_t index) const {
    const Row& row = rows_[index];
    if (!fits(row) || follows_gap(index) || !holds_only_names(row)) return false;
    const Profile body = below(index);
    const Votes votes = body.compare(row);
    if (votes.header == 0 || votes.data + votes.weak_data > 0) return false;
    std::set<std::string_view> words;
    bool has_only_units = row.cells[0].is_empty() && body.kind(0) != ValueKind::kNull;
    for (std::size_t column = 0; column < std::min(body.size(), row.cells.size()); ++column) {
      const std::string_view text = row.cells[column].text;
      if (text.empty()) continue;
      const bool is_placeholder = text.find_first_not_of("-?.#*") == std::string::npos ||
                                  text.starts_with('#') || std::ranges::any_of(text, is_digit);
      if (body.is_typed(column) && !is_placeholder) words.insert(text);
      has_only_units = has_only_units && body.is_typed(column) && text.size() <= kLongestUnit;
    }
    if (has_only_units && !words.empty() && width_ >= 3) return true;
    return words.size() >= 2 && (votes.header == body.typed_columns() || row.filled == votes.header);
  }

  [[nodiscard]] std::size_t count_header_rows() const {
    std::size_t count = 1;
    std::size_t distinct = 1;  // An exact copy of the header is a repeated header.
    for (; count < kMostHeaderRows && top_.first + count + 1 < rows_.size(); ++count) {
      const Row& row = rows_[top_.first + count];
      if (row.text == rows_[top_.first].text) continue;
      const bool is_respelled = std::ranges::equal(row.cells, rows_[top_.first].cells, {},
                                                   &Cell::text, &Cell::text);
      if (!is_respelled && !continues_header(top_.first + count)) break;
      distinct = count + 1;
    }
    return distinct;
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
