#include "contract/checks/footer_check.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "contract/checks/skipped_line.h"
#include "core/strings.h"
#include "formats/delimited/sniff/control_records.h"
#include "formats/delimited/sniff/finding.h"
#include "formats/delimited/sniff/profile.h"
#include "formats/delimited/sniff/tail.h"
#include "formats/format.h"
#include "scan/field_scanner.h"
#include "scan/reference.h"

namespace cleave {
namespace {

constexpr std::size_t kOpeningBytes = 12;
constexpr std::size_t kLeastColumnsOfPaddedNotice = 3;

// How a line starts, whatever its numbers are: `2024-03-01 08:00` gives `0-0-0 0:`.
std::string opening_of(std::string_view text) {
  std::string opening;
  for (const char c : text) {
    if (opening.size() == kOpeningBytes || opening.ends_with(':')) break;
    if (!is_digit(c) || !opening.ends_with('0')) opening += is_digit(c) ? '0' : c;
  }
  return opening;
}

bool is_filled(std::string_view field) { return kind_of(field) != ValueKind::kNull; }

bool is_text(std::string_view field) { return sniffing::kind_of_cell(field) == ValueKind::kText; }

bool is_figure(std::string_view field) { return !figures_of(field).empty(); }

// Text that is no code such as `A17` and no part of a number.
bool is_wording(std::string_view field) {
  return is_text(field) &&
         (std::ranges::none_of(field, is_digit) || count_occurrences(trim(field), " ") > 0);
}

// A key such as `999999`, which sorts a footer last, may stand before the label.
bool has_label(const Fields& fields) {
  const auto first = std::ranges::find_if(fields, [](const std::string& field) {
    return is_filled(field) && !(field.starts_with("9999") && is_figure(field));
  });
  return first != fields.end() && sniffing::is_footer_label(trim(*first));
}

// `{"type":"trailer","n":2}` has a label that no record has, and lacks a key that they all have.
bool is_json_footer(std::string_view line, std::span<const std::string_view> records) {
  static const RE2 string(R"re(("((?:[^"\\]|\\.)*)"(?:\s*:)?))re");
  const auto any_string = [&](std::string_view text, const auto& test) {
    for (std::string_view quoted, bare; RE2::FindAndConsume(&text, string, &quoted, &bare);) {
      const auto holds = [&](std::string_view other) {
        return count_occurrences(other, quoted) > 0;
      };
      if (test(quoted, bare, std::ranges::count_if(records, holds))) return true;
    }
    return false;
  };
  const auto is_new_label = [](auto /*quoted*/, std::string_view bare, auto holders) {
    return holders == 0 && sniffing::is_footer_label(bare);
  };
  const auto is_lost_key = [&](std::string_view quoted, auto /*bare*/, auto holders) {
    return quoted.ends_with(':') && holders == std::ssize(records) &&
           count_occurrences(line, quoted) == 0;
  };
  return trim(line).ends_with('}') && any_string(line, is_new_label) &&
         any_string(records.back(), is_lost_key);
}

// A skipped line is a record if it has a record's shape and values, no label, and no totals.
class SkippedLine {
 public:
  SkippedLine(const Contract& contract, const SkippedFooter& footer, std::size_t at)
      : contract_(contract),
        options_(contract.reading),
        layout_(footer.layout),
        line_(footer.lines[at]),
        is_cut_(at + 1 == footer.lines.size() && !footer.ends_in_line_break),
        lines_(lines_above(footer)),
        above_(records_above(footer)) {
    if (layout_.names.empty() && layout_.format->is_positional) find_layout_of_line();
    join_quoted_lines();
    if (is_cut_) complete_last_delimiter();
    fields_ = layout_.format->fields_of(line_, layout_);
  }

  [[nodiscard]] bool is_empty() const {
    return !fields_.empty() && fields_.size() >= layout_.names.size() &&
           std::ranges::all_of(fields_, &std::string::empty);
  }

  [[nodiscard]] bool is_record(const arrow::Schema& schema, const ReadTotals& read_totals) const {
    if (!layout_.format->is_positional)
      return opens_like_a_record() && !(layout_.format->has_keys && is_json_footer(line_, lines_));
    return has_record_shape() && !is_labelled() && !has_misplaced_words() &&
           !is_total(schema, read_totals);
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

  template <typename Test>
  [[nodiscard]] bool any_above(std::size_t column, const Test& test) const {
    return std::ranges::any_of(above_, [&](const Fields& record) {
      return column < record.size() && test(record[column]);
    });
  }

  [[nodiscard]] bool opens_like_a_record() const {
    return std::ranges::any_of(lines_, [own = opening_of(line_)](std::string_view line) {
      return opening_of(line).starts_with(own);
    });
  }

  [[nodiscard]] bool has_record_shape() const {
    const std::size_t width = layout_.names.size();
    if (width == 0 || fields_.size() > width) return width > 0 && !options_.absorb.empty();
    if (fields_.size() == width) return true;
    // One field, or none that can be split off, could be any notice.
    if (fields_.size() <= 1) return is_cut_ && opens_like_a_record();
    return is_cut_ || (options_.pad && above_.size() < lines_.size());
  }

  // The last field of a cut line says nothing, since any part of it may be missing.
  [[nodiscard]] std::size_t whole_fields() const {
    const bool is_partial = is_cut_ && (fields_.size() > 1 || opens_like_a_record());
    return fields_.size() - (is_partial && !fields_.empty() ? 1 : 0);
  }

  // Whether the line leaves empty a column that every record above fills.
  [[nodiscard]] bool has_gap(std::size_t column) const {
    return !above_.empty() && trim(fields_[column]).empty() &&
           !any_above(column, std::not_fn(is_filled));
  }

  [[nodiscard]] bool has_any_gap() const {
    for (std::size_t column = 0; column < whole_fields(); ++column) {
      if (has_gap(column)) return true;
    }
    return false;
  }

  // A record may have a gap too, or start as `Total Energies` does, but hardly both.
  [[nodiscard]] bool is_labelled() const {
    if (has_label(fields_) && std::ranges::none_of(above_, has_label)) return true;
    if (!has_any_gap()) return false;
    // Spreadsheets pad a notice with delimiters.
    const bool is_notice = fields_.size() >= kLeastColumnsOfPaddedNotice &&
                           std::ranges::count_if(fields_, is_filled) == 1 &&
                           is_wording(fields_[0]) && count_occurrences(fields_[0], " ") > 0;
    return has_gap(0) || is_notice ||
           std::ranges::any_of(fields_, sniffing::starts_with_footer_word);
  }

  // Whether it has words in a column of nothing but numbers or dates.
  [[nodiscard]] bool has_misplaced_words() const {
    const std::size_t width = layout_.names.size();
    // Surplus fields shift all but the first.
    const std::size_t columns = fields_.size() > width ? 1 : whole_fields();
    for (std::size_t column = 0; column < columns; ++column) {
      const std::string& value = fields_[column];
      const auto rules =
          std::ranges::find(contract_.columns, layout_.names[column], &ColumnRules::name);
      const bool may_be_meant =
          std::ranges::count(options_.in.nulls, value) > 0 ||
          (rules != contract_.columns.end() && std::ranges::count(rules->nulls, value) > 0);
      if (is_wording(value) && !may_be_meant && any_above(column, sniffing::is_measure) &&
          !any_above(column, is_text))
        return true;
    }
    return false;
  }

  // Whether the value is as far from the last record's as that is from the one before.
  [[nodiscard]] bool continues_series(std::size_t column) const {
    if (above_.size() < 2 || column >= layout_.names.size()) return false;
    const auto before = figures_of(above_.end()[-2][column]);
    const auto last = figures_of(above_.back()[column]);
    const auto own = figures_of(fields_[column]);
    return !before.empty() && !last.empty() && !own.empty() && own[0].value != last[0].value &&
           own[0].value + before[0].value == last[0].value + last[0].value;
  }

  // A total's numbers are the file's count or sums. In a short file a record may hold those by
  // chance, as 3 does below 1 and 2, so something must also set the line apart from the records.
  [[nodiscard]] bool is_total(const arrow::Schema& schema, const ReadTotals& read_totals) const {
    std::vector<std::size_t> numbers;
    for (std::size_t column = 0; column < std::min(fields_.size(), layout_.names.size());
         ++column) {
      if (is_figure(fields_[column])) numbers.push_back(column);
    }
    const auto continues = [&](std::size_t column) { return continues_series(column); };
    const bool is_gapped = has_any_gap();
    const bool is_marked =
        is_gapped || std::ranges::any_of(fields_, sniffing::starts_with_footer_word);
    if (numbers.empty() || (!is_marked && std::ranges::any_of(numbers, continues))) return false;

    // A total would be one sign of a trailer record, and a mark of letters with it another.
    const bool is_trailer = sniffing::is_trailer_record(
        line_, fmt::format("{}", fmt::join(lines_, layout_.dialect.line_break())), layout_.dialect,
        layout_.names.size(), numbers[0] == 0 ? 1 : 2);
    std::vector<std::string> summed;
    for (std::size_t column = 0; column < layout_.names.size(); ++column) {
      const auto field = schema.GetFieldByName(layout_.names[column]);
      if (field && can_be_summed(*field->type()) && any_above(column, is_figure))
        summed.push_back(field->name());
    }
    const Totals totals = read_totals(summed);

    const bool stands_out = is_gapped || fields_.size() < layout_.names.size();
    bool is_proven = false;
    for (const std::size_t column : numbers) {
      const std::string& value = fields_[column];
      const auto is_sum_of = [&](const std::string& name) { return totals.is_sum(value, name); };
      const bool is_sum = is_sum_of(layout_.names[column]);
      const bool agrees = is_sum || totals.is_count(value);
      if (is_trailer) {
        // Its numbers need not stand below their columns, and some may be dates.
        if (column > 0 && (agrees || std::ranges::any_of(summed, is_sum_of))) return true;
        continue;
      }
      // A sum of zero proves nothing, and does no harm.
      if (!agrees && !totals.sum_of(layout_.names[column]).is(figures_of(value)[0])) return false;
      const bool is_new = !any_above(column, [&](const auto& other) { return other == value; });
      is_proven = is_proven || (stands_out ? agrees : is_sum && is_new);
    }
    return is_proven;
  }

  const Contract& contract_;
  const Options& options_;
  Layout layout_;
  std::string line_;
  bool is_cut_;  // Nothing ends the line, so it may be only the start of a record.
  std::vector<std::string_view> lines_;
  std::vector<Fields> above_;
  Fields fields_;
};

}  // namespace

std::optional<std::size_t> find_skipped_record(const Contract& contract,
                                               const SkippedFooter& footer,
                                               const arrow::Schema& schema,
                                               const ReadTotals& read_totals) {
  for (std::size_t at = 0; at < footer.lines.size(); ++at) {
    const SkippedLine line(contract, footer, at);
    if (!line.is_empty())
      return line.is_record(schema, read_totals) ? std::optional(at) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace cleave
