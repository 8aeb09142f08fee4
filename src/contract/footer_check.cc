#include "contract/footer_check.h"

#include <arrow/type.h>

#include <algorithm>
#include <set>

#include "column/infer.h"
#include "contract/last_records.h"
#include "core/strings.h"
#include "scan/field_scanner.h"
#include "scan/reference.h"
#include "sniff/control_records.h"
#include "sniff/finding.h"
#include "sniff/footer.h"

namespace cleave {
namespace {

constexpr std::size_t kOpeningBytes = 12;
constexpr std::size_t kLeastColumnsOfPaddedNotice = 3;

// How a line or a value starts, whatever its numbers are: `2024-03-01 08:00` gives `0-0-0 0:`.
std::string opening_of(std::string_view text) {
  std::string opening;
  for (const char c : text) {
    if (opening.size() == kOpeningBytes || opening.ends_with(':')) break;
    if (!is_digit(c) || !opening.ends_with('0')) opening += is_digit(c) ? '0' : c;
  }
  return opening;
}

bool opens_like(std::string_view start, std::string_view whole) {
  return opening_of(whole).starts_with(opening_of(start));
}

bool is_filled(const std::string& field) { return kind_of(field) != ValueKind::kNull; }

bool is_figure(const std::string& field) { return !figures_of(field).empty(); }

bool has_footer_label(const Fields& fields) {
  const auto first = std::ranges::find_if(fields, is_filled);
  return first != fields.end() && sniffing::is_footer_label(trim(*first));
}

// A trailer record's numbers need not stand below their columns.
bool is_any_total(std::string_view text, const Totals& totals) {
  return totals.is_count(text) || std::ranges::any_of(totals.sums, [&](const auto& sum) {
           return totals.is_sum(text, sum.first);
         });
}

// Compares a skipped line with the records above it.
class SkippedLine {
 public:
  SkippedLine(const Contract& contract, SkippedFooter footer, const arrow::Schema& schema)
      : contract_(contract),
        options_(contract.reading),
        schema_(schema),
        footer_(std::move(footer)),
        line_(footer_.lines.front()),
        is_cut_(footer_.lines.size() == 1 && !footer_.ends_in_line_break) {
    if (layout_.names.empty() && layout_.syntax == Syntax::kFields) find_layout_of_line();
    lines_ = lines_above(footer_);
    join_quoted_lines();
    if (is_cut_) complete_last_delimiter();
    fields_ = fields_of(line_, layout_, options_);
    above_ = records_above(footer_, options_);
  }

  [[nodiscard]] bool reads_as_record() const {
    if (layout_.syntax != Syntax::kFields) return opens_like_a_record();
    if (layout_.names.empty() || is_labelled() || is_padded_notice()) return false;
    const std::size_t width = layout_.names.size();
    // One field, or none that can be split off, is too little to tell by its type.
    if (fields_.size() <= 1 && fields_.size() < width) return is_cut_ && opens_like_a_record();
    if (fields_.size() < width && !is_cut_ && !has_short_records()) return false;
    if (fields_.size() > width) return !options_.absorb.empty() && fits(0);
    for (std::size_t column = 0; column < fields_.size(); ++column) {
      if (!fits(column)) return false;
    }
    return true;
  }

  // A total's numbers are the file's count or sums. In a short file a record may hold those by
  // chance, as 3 does below 1 and 2, so something must also set the line apart from the records.
  [[nodiscard]] bool is_total(const ReadTotals& read_totals) const {
    const std::string_view mark = trailer_mark();
    std::vector<std::size_t> numbers;
    for (std::size_t column = mark.empty() ? 0 : 1; column < fields_.size(); ++column) {
      if (is_figure(fields_[column])) numbers.push_back(column);
    }
    const auto continues = [&](std::size_t column) { return continues_series(column); };
    const bool has_blank = has_unusual_blank();
    if (numbers.empty() || (!has_blank && std::ranges::any_of(numbers, continues))) return false;

    if (!mark.empty() && (!is_digit(mark.back()) || has_one_record_type())) {
      const Totals totals = read_totals(
          columns_to_sum([&](std::size_t column) { return any_above(column, is_figure); }));
      return std::ranges::any_of(
          numbers, [&](std::size_t column) { return is_any_total(fields_[column], totals); });
    }
    const Totals totals = read_totals(columns_to_sum(
        [&](std::size_t column) { return std::ranges::count(numbers, column) > 0; }));
    const bool stands_out = has_blank || fields_.size() < layout_.names.size();
    bool is_proven = false;
    for (const std::size_t column : numbers) {
      const std::string& value = fields_[column];
      const bool is_sum = totals.is_sum(value, name_of(column));
      const bool agrees = is_sum || totals.is_count(value);
      // A sum of zero proves nothing, and does no harm.
      if (!agrees && !totals.sum_of(name_of(column)).is(figures_of(value)[0])) return false;
      const bool is_new =
          !any_above(column, [&](const std::string& other) { return other == value; });
      is_proven = is_proven || (stands_out ? agrees : is_sum && is_new);
    }
    return is_proven;
  }

 private:
  // With nothing above it, the line is a record unless it is a header or has another width.
  void find_layout_of_line() {
    Options alone = options_;
    alone.skip = 0;
    const auto input = memory_input("", line_);
    const Layout own = find_layout(*input->open({}), line_.size(), alone).layout;
    if (own.has_header) return;
    layout_.dialect = own.dialect;
    for (const ColumnRules& column : contract_.columns) layout_.names.push_back(column.name);
    if (layout_.names.empty()) layout_.names = own.names;
  }

  // The line may be the last of a record that has line breaks in a quoted field.
  void join_quoted_lines() {
    const std::string& quote = layout_.dialect.quote;
    if (quote.empty() || count_occurrences(line_, quote) % 2 == 0) return;
    std::string joined = line_;
    for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) {
      joined.insert(0, std::string(*line) + '\n');
      if (count_occurrences(*line, quote) % 2 == 0) continue;
      // The nearest line with an odd number of quotes either opens such a field or closes one.
      Record record;
      ReferenceScanner(layout_.dialect).scan(*line, 0, true, record);
      if (record.status != RecordStatus::kUnclosedQuote) break;
      line_ = std::move(joined);
      return;
    }
    is_cut_ = true;  // The line itself opens one.
  }

  // The cut may lie within a delimiter such as `||`.
  void complete_last_delimiter() {
    const std::string& delimiter = layout_.dialect.delimiter;
    if (layout_.dialect.splits_on_space_runs() || line_.ends_with(delimiter)) return;
    for (std::size_t size = 1; size < delimiter.size(); ++size) {
      if (!line_.ends_with(delimiter.substr(0, size))) continue;
      line_ += delimiter.substr(size);
      return;
    }
  }

  [[nodiscard]] const std::string& name_of(std::size_t column) const {
    return layout_.names[std::min(column, layout_.names.size() - 1)];
  }

  template <typename Test>
  [[nodiscard]] bool any_above(std::size_t column, const Test& test) const {
    return std::ranges::any_of(above_, [&](const Fields& record) {
      return column < record.size() && test(record[column]);
    });
  }

  [[nodiscard]] bool opens_like_a_record() const {
    return std::ranges::any_of(lines_,
                               [&](std::string_view line) { return opens_like(line_, line); });
  }

  [[nodiscard]] bool is_labelled() const {
    return has_footer_label(fields_) && std::ranges::none_of(above_, has_footer_label);
  }

  // Spreadsheets pad a notice with delimiters.
  [[nodiscard]] bool is_padded_notice() const {
    const auto is_lone_text = [](const Fields& fields) {
      return std::ranges::count_if(fields, is_filled) == 1 &&
             kind_of(fields[0]) == ValueKind::kText;
    };
    const auto opens_alike = [&](const std::string& value) {
      return opens_like(fields_[0], value);
    };
    return fields_.size() >= kLeastColumnsOfPaddedNotice && is_lone_text(fields_) &&
           !any_above(0, opens_alike) && std::ranges::none_of(above_, is_lone_text);
  }

  [[nodiscard]] bool has_short_records() const {
    return options_.pad && above_.size() < lines_.size();
  }

  // Empty if the line has none, or if the mark is a value like those above.
  [[nodiscard]] std::string_view trailer_mark() const {
    const std::string_view mark = sniffing::trailer_mark(line_);
    const auto has_same = [&](std::string_view line) {
      return sniffing::trailer_mark(line) == mark;
    };
    return continues_series(0) || std::ranges::any_of(lines_, has_same) ? "" : mark;
  }

  // As when every record starts with `01`.
  [[nodiscard]] bool has_one_record_type() const {
    return above_.size() > 1 &&
           !any_above(0, [&](const std::string& type) { return type != above_[0][0]; });
  }

  [[nodiscard]] bool has_unusual_blank() const {
    // The last field of a cut line may be blank only because of the cut.
    for (std::size_t column = 0; column + (is_cut_ ? 1 : 0) < fields_.size(); ++column) {
      if (!is_filled(fields_[column]) && !any_above(column, std::not_fn(is_filled))) return true;
    }
    return false;
  }

  // Whether the value is as far from the last record's as that is from the one before.
  [[nodiscard]] bool continues_series(std::size_t column) const {
    if (above_.size() < 2 || column >= std::min(layout_.names.size(), fields_.size())) return false;
    const auto before = figures_of(above_.end()[-2][column]);
    const auto last = figures_of(above_.back()[column]);
    const auto own = figures_of(fields_[column]);
    return !before.empty() && !last.empty() && !own.empty() && own[0].value != last[0].value &&
           own[0].value + before[0].value == last[0].value + last[0].value;
  }

  // Whether the column has a type that text does not fit. A cleaning rule may make anything fit.
  [[nodiscard]] bool is_typed(const std::string& name) const {
    const auto field = schema_.GetFieldByName(name);
    const auto rules = std::ranges::find(contract_.columns, name, &ColumnRules::name);
    return field && field->type()->id() != arrow::Type::STRING &&
           (rules == contract_.columns.end() || !rules->cleaner);
  }

  [[nodiscard]] bool is_null(std::size_t column, const std::string& value) const {
    const auto rules = std::ranges::find(contract_.columns, name_of(column), &ColumnRules::name);
    return !is_filled(value) || std::ranges::count(options_.in.nulls, value) > 0 ||
           (rules != contract_.columns.end() && std::ranges::count(rules->nulls, value) > 0);
  }

  [[nodiscard]] bool fits(std::size_t column) const {
    const std::string& value = fields_[column];
    if (is_null(column, value)) return true;
    const auto is_indented = [](const std::string& text) { return text.starts_with(' '); };
    const ValueKind kind = kind_of(value);
    // In prose, a space follows each comma.
    if (column > 0 && kind == ValueKind::kText && is_indented(value) && !above_.empty() &&
        !any_above(column, is_indented))
      return false;
    const auto is_whole_of_value = [&](const std::string& other) {
      return opens_like(value, other);
    };
    if (is_cut_ && column + 1 == fields_.size() &&
        (is_figure(value + "0") || any_above(column, is_whole_of_value))) {
      return true;
    }
    std::set<ValueKind> kinds;
    for (const Fields& record : above_) {
      if (!is_null(column, record[column])) kinds.insert(kind_of(record[column]));
    }
    if (kinds.contains(kind)) return true;
    if (is_typed(name_of(column))) return kinds.empty() && kind != ValueKind::kText;
    // A column of text takes anything, but a word below nothing but numbers or dates is a label.
    return kinds.empty() || kinds.contains(ValueKind::kText) ||
           std::ranges::any_of(value, is_digit);
  }

  // The reader's columns that `wanted` picks by their place, if they can hold numbers.
  [[nodiscard]] std::vector<std::string> columns_to_sum(
      const std::function<bool(std::size_t)>& wanted) const {
    std::vector<std::string> names;
    for (std::size_t column = 0; column < layout_.names.size(); ++column) {
      const auto field = schema_.GetFieldByName(name_of(column));
      if (field && can_be_summed(*field->type()) && wanted(column)) names.push_back(field->name());
    }
    return names;
  }

  const Contract& contract_;
  const Options& options_;
  const arrow::Schema& schema_;
  SkippedFooter footer_;
  Layout& layout_ = footer_.layout;
  std::string line_;
  bool is_cut_;  // Nothing ends the line, so it may be only the start of a record.
  std::vector<std::string_view> lines_;
  Fields fields_;
  std::vector<Fields> above_;
};

}  // namespace

bool skips_a_record(const Contract& contract, const SkippedFooter& footer,
                    const arrow::Schema& schema, const ReadTotals& read_totals) {
  if (footer.lines.empty()) return false;
  const SkippedLine line(contract, footer, schema);
  return line.reads_as_record() && !line.is_total(read_totals);
}

}  // namespace cleave
