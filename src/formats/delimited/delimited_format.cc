#include "formats/delimited/delimited_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "column/infer.h"
#include "core/serialization.h"
#include "core/strings.h"
#include "formats/delimited/delimited.h"
#include "formats/delimited/escapes.h"
#include "formats/delimited/quotes.h"
#include "formats/delimited/sniff/control_records.h"
#include "formats/delimited/sniff/profile.h"
#include "formats/delimited/sniff/sniff.h"
#include "formats/delimited/sniff/state.h"
#include "formats/names.h"
#include "formats/sample.h"

namespace cleave {
namespace {

// The words of a stored state.
constexpr std::string_view kNullRowsWord = "null_rows;";
constexpr std::string_view kEmptyNullsWord = "empty_nulls;";

/// Files with equal fingerprints can share a layout. It is the text above the records and, without
/// a header, the kinds of the first record's fields. Below a header, it is whether the first row
/// has numbers or dashes, since it might otherwise be units, types or a rule.
std::string fingerprint(Text& text, const Layout& layout) {
  std::string print = read_range(text, 0, layout.data_start);
  const std::string head = read_range(text, layout.data_start, 4096);
  if (head.empty()) return print;
  const ReferenceScanner scanner(layout.dialect);
  Record record;
  scanner.scan(head, 0, true, record);
  if (layout.has_header) {
    const std::string_view row = std::string_view(head).substr(0, record.end);
    const auto is_measure = [&](FieldSpan field) {
      return sniffing::is_measure(scanner.value_of(head, field));
    };
    if (std::ranges::any_of(record.fields, is_measure)) return print + '0';
    return print + (std::ranges::any_of(row, is_alnum) ? 'a' : '-');
  }
  for (const FieldSpan& field : record.fields) {
    print += static_cast<char>(kind_of(scanner.value_of(head, field)));
  }
  return print;
}

/// Without a header, a delimiter that ends every row of one file precedes an empty column if
/// another file fills that column.
void restore_empty_last_columns(const std::vector<Source>& sources) {
  std::unordered_set<std::size_t> widths;
  for (const Source& source : sources) {
    const Layout& layout = source.shape->layout;
    if (!layout.trailing_delimiter) widths.insert(layout.names.size());
  }
  for (const Source& source : sources) {
    Layout& layout = source.shape->layout;
    const std::size_t width = layout.names.size() + 1;
    if (layout.has_header || !layout.trailing_delimiter || !widths.contains(width)) continue;
    layout.trailing_delimiter = false;
    layout.names.push_back(fmt::format("column_{}", width));
    std::erase(layout.assumptions, kTrailingDelimiterAssumed);
  }
}

class DelimitedFormat final : public Format {
 public:
  DelimitedFormat()
      : Format({.name = "csv", .is_delimited = true, .is_positional = true, .has_tail = true}) {}

  Layout find_layout(Text& text, std::uint64_t end, const Options& options) const override {
    return sniff_layout(text, end, options);
  }

  [[nodiscard]] std::unique_ptr<FrontEnd> open(const FrontEndSetup& setup) const override {
    return std::make_unique<Delimited>(setup);
  }

  Layout find_source_layout(const Plan& plan, const Source& source, Text& text,
                            std::uint64_t end) override {
    const std::size_t number = plan.number_of(source);
    Layout layout = sniff_as_remembered(
        plan, text, end, options_for_layout(plan, *source.input, escape_of(plan, number)));
    sniffing::skip_held_rows(layout, plan.rules);
    if (number == 0 && plan.has_many_files) first_fingerprint_ = fingerprint(text, layout);
    return layout;
  }

  // A guess could change from one batch of messages to the next, so only the options count.
  Layout find_message_layout(Text& /*text*/, const Options& options) const override {
    return {.dialect = options.in.over({}), .names = sniffing::name_columns({}, 1)};
  }

  bool shares_first_layout(const Plan& plan, const Source& source, Text& text) const override {
    const Layout& first = plan.sources[0].shape->layout;
    return escape_of(plan, plan.number_of(source)) == escape_of(plan, 0) &&
           !first_fingerprint_.empty() && fingerprint(text, first) == first_fingerprint_ &&
           !may_quote_otherwise(plan, text, first);
  }

  void resume(const Plan& plan, Source& source, const Extent& extent) const override {
    const Dialect& marks = source.shape->layout.dialect;
    if (!extent.whole_records_only || marks.quote.empty()) return;
    source.end = before_open_quote(*plan.open(source), marks, source.begin, source.end);
  }

  [[nodiscard]] std::vector<std::string> fields_of(std::string_view given,
                                                   const Layout& layout) const override {
    std::string line(given);
    const ReferenceScanner scanner(layout.dialect);
    Record record;
    scanner.scan(line, 0, true, record);
    if (record.status == RecordStatus::kUnclosedQuote) {
      scanner.scan(line += layout.dialect.quote, 0, true, record);
    }
    std::vector<std::string> fields;
    if (record.status != RecordStatus::kOk) return fields;
    for (const FieldSpan field : record.fields) fields.push_back(scanner.value_of(line, field));
    if (layout.trailing_delimiter && fields.size() > layout.names.size() && fields.back().empty()) {
      fields.pop_back();
    }
    return fields;
  }

  [[nodiscard]] bool is_trailer(std::string_view line, const std::function<std::string()>& above,
                                const Layout& layout) const override {
    return sniffing::is_evident_trailer(line, above, layout);
  }

  std::optional<SniffReport> describe(Input& input, const Options& options,
                                      const Control* control) const override {
    return survey_delimited(*this, input, options, control);
  }

  void pin_layout(const Layout& layout, Options& options) const override {
    const Dialect& found = layout.dialect;
    const bool is_guessed = options.in.preset.empty();
    options.in.delimiter = found.delimiter;
    options.in.quote = found.quote;
    if (!found.record_end.empty()) options.in.record_end = found.record_end;
    // The option cannot list the letters that may follow an escape, so such an escape is left to
    // the sniffer. So is one that this file does not decide, since later files may show Spark's.
    if (found.escape_letters.empty() && !is_open(sniffing::spark_signs(layout).escape))
      options.in.escape = found.escape;
    if (found.escapes_only_in_quotes) {
      options.in.preset = "spark";
      // That dialect has no null marker, but the sample was read with the usual one.
      if (is_guessed && !sniffing::spark_signs(layout).has_empty_nulls && options.in.nulls.empty())
        options.in.nulls = {"\\N"};
    }
    // A given delimiter or header turns some guesses off, so their results have to be given too.
    const sniffing::DelimitedState& state = sniffing::delimited_state(layout);
    if (!state.has_annotations) options.in.header_rows = layout.header_records.size();
    if (state.print.is_box) return;
    if (!layout.has_header && state.preamble_lines > 0) options.skip = state.preamble_lines;
    options.trim = options.trim || found.is_padded;
    if (!state.print.nulls.empty()) options.in.nulls = {state.print.nulls[0], "\\N"};
  }

  [[nodiscard]] std::string pack_state(const Layout& layout) const override {
    return pack(sniffing::delimited_state(layout));
  }
  [[nodiscard]] std::any unpack_state(std::string_view bytes) const override {
    return unpack<sniffing::DelimitedState>(bytes);
  }

  [[nodiscard]] std::optional<std::string> stored_state(const Layout& layout,
                                                        const Options& /*options*/) const override {
    const sniffing::DelimitedState& state = sniffing::delimited_state(layout);
    if (state.print.is_box || !state.print.nulls.empty()) return std::nullopt;
    return fmt::format("{}{}", state.signs.keeps_null_rows ? kNullRowsWord : "",
                       state.signs.has_empty_nulls ? kEmptyNullsWord : "");
  }
  void restore_state(std::string_view stored, Layout& layout) const override {
    layout.state = sniffing::DelimitedState{
        .signs = {.keeps_null_rows = stored.find(kNullRowsWord) != stored.npos,
                  .has_empty_nulls = stored.find(kEmptyNullsWord) != stored.npos}};
  }

  void review_layouts(Plan& plan, const std::function<void()>& find_again) override {
    if (settle_quotes(plan)) find_again();
    if (!has_escape_doubt(plan)) return;
    answer_questions(plan);
    find_again();
  }

  void unite_layouts(Plan& plan) const override { restore_empty_last_columns(plan.sources); }

  [[nodiscard]] bool expects_question(const Plan& plan) const override {
    return expects_late_escapes(plan);
  }

  [[nodiscard]] std::string look_ahead(const Plan& plan, const Source& source) const override {
    return find_escape_sign(plan, source);
  }

  void answer_questions(Plan& plan) const override {
    plan.answers.clear();
    for (const EscapeSign sign : settle_escapes(plan)) {
      plan.answers.push_back(static_cast<std::uint8_t>(sign));
    }
  }

  void answer_in_pass(const Plan& plan,
                      std::vector<std::unique_ptr<FrontEnd>>& front_ends) override {
    const std::vector<EscapeSign> escapes = settle_escapes(plan);
    found_escapes_in_pass_ = std::ranges::count(escapes, EscapeSign::kFor) > 0;
    for (std::size_t at = 0; at < escapes.size(); ++at) {
      const auto* before = dynamic_cast<const Delimited*>(plan.sources[at].shape->front_end.get());
      if (before == nullptr || escapes[at] == EscapeSign::kMoot) continue;
      front_ends[at] = std::make_unique<Delimited>(*before, escapes[at], plan.job.options);
    }
  }

  [[nodiscard]] bool awaits_confirmation(const Plan& plan, const Shape& shape) const override {
    return lacks_quote(plan, plan.groups[shape.group]);
  }

  [[nodiscard]] bool confirms(const Strip& strip, const Layout& layout) const override {
    return has_quoted_field(strip, layout.dialect);
  }

  void summarise(const Plan& plan, const std::vector<bool>& is_confirmed,
                 Summary& summary) const override {
    if (found_escapes_in_pass_ &&
        std::ranges::count(summary.assumptions, sniffing::kSparkEscapeAssumed) == 0) {
      summary.assumptions.emplace_back(sniffing::kSparkEscapeAssumed);
    }
    if (!plan.job.spellings) return;
    add_used_quotes(plan, is_confirmed, summary.spellings);
    add_used_escape(plan, summary.spellings);
  }

 private:
  static EscapeSign escape_of(const Plan& plan, std::size_t source) {
    return plan.answers.empty() ? EscapeSign::kMoot : static_cast<EscapeSign>(plan.answers[source]);
  }

  std::string first_fingerprint_;
  bool found_escapes_in_pass_ = false;
};

}  // namespace

Candidate delimited_format(const Options& /*options*/) {
  return {std::make_shared<DelimitedFormat>(), true};
}

}  // namespace cleave
