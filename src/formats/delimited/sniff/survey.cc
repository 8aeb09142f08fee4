#include "formats/delimited/sniff/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "column/infer.h"
#include "core/error.h"
#include "core/strings.h"
#include "formats/delimited/sniff/advice.h"
#include "formats/delimited/sniff/candidates.h"
#include "formats/delimited/sniff/finding.h"
#include "formats/delimited/sniff/spark_escapes.h"
#include "types/types.h"

namespace cleave::sniffing {
namespace {

constexpr Effort kSurvey{.rows = 20'000, .bytes = 1 << 20};

// Reads the records below a layout's header, and fills in what a report says of them.
class Survey {
 public:
  Survey(Text& text, const Options& options, SniffReport& report)
      : options_(options),
        report_(report),
        layout_(report.layout),
        scanner_(layout_.dialect, options.record_size_limit()),
        sample_(text, UINT64_MAX, options.record_size_limit()) {
    read_records();
    footer_ =
        find_tail(text, UINT64_MAX, layout_, report.header_record_skip > 0 || options.skip > 0U);
  }

  void describe() {
    report_.describe_text(sample_.window().text.substr(0, report_.bytes_examined));
    report_.records = records_.size();
    for (const Row& row : records_) {
      if (!row.is_broken()) ++report_.fields_per_record[row.width];
      note_if_odd(row);
    }
    if (!report_.valid_text) {
      report_.notes.push_back(fmt::format(
          "The text is not valid {}. Name its encoding with --encoding, such as windows-1252, gbk "
          "or shift_jis.",
          report_.encoding));
    }
    advise(records_, footer_, options_, report_);
    describe_columns();
  }

 private:
  void read_records() {
    const std::size_t start = layout_.data_start;
    while (sample_.can_grow() && sample_.window().text.size() < start + kSurvey.bytes)
      sample_.grow();
    while (true) {
      const Window all = sample_.window();
      body_ = all.from(std::min(start, all.text.size()));
      records_ = scan_rows(body_, scanner_, kSurvey);
      if (records_.size() > 1 || !sample_.can_grow()) break;
      sample_.grow();
    }
    const std::size_t reach = records_.empty() ? 0 : records_.back().next;
    report_.bytes_examined = start + reach;
    report_.whole_input = body_.at_end && reach == body_.text.size();
    std::erase_if(records_, [&](const Row& row) {
      return !row.has_content() || std::ranges::count(layout_.header_records, row.text) > 0;
    });
    if (report_.whole_input) drop_last(options_.skip_footer.value_or(0));
  }

  void drop_last(std::size_t count) {
    records_.resize(records_.size() - std::min(count, records_.size()));
  }

  [[nodiscard]] std::string reason_against(const Row& row) const {
    const Fault fault = fault_of(row, layout_);
    if (fault == Fault::kNone) return is_utf8(row.text) ? "" : "invalid " + report_.encoding;
    if (fault != Fault::kBrokenQuote) {
      return fmt::format("{}, not {}", counted(row.width, "field"), layout_.names.size());
    }
    return row.status == RecordStatus::kUnclosedQuote ? "a quote is never closed"
                                                      : "text after a closing quote";
  }

  void note_if_odd(const Row& row) {
    std::string reason = reason_against(row);
    if (reason.empty()) return;
    const std::size_t above =
        report_.odd_count < SniffReport::kOddRecordsShown ? layout_.data_start + row.begin : 0;
    report_.add_odd(
        1 + count_in(sample_.window().text.substr(0, above), layout_.dialect.line_break()),
        std::move(reason), row.text);
  }

  [[nodiscard]] std::string option(std::string_view name, const std::string& given) const {
    const auto found = std::ranges::find(report_.suggestions, name, &OptionValue::name);
    return found == report_.suggestions.end() ? given : found->value;
  }

  // Each column's values without the nulls, as the suggested command would read them.
  std::vector<std::vector<std::string>> collect_values() {
    const std::size_t width = layout_.names.size();
    const auto absorber = static_cast<std::size_t>(
        std::ranges::find(layout_.names, option("absorb", options_.absorb)) -
        layout_.names.begin());
    if (report_.whole_input && !option("skip-footer", "").empty()) drop_last(footer_.lines);
    std::vector<std::string> nulls = options_.in.expanded().nulls;
    const bool has_spark_nulls =
        spark_signs(layout_).has_empty_nulls || options_.in.preset == "spark";
    if (nulls.empty() && !has_spark_nulls) nulls.emplace_back("\\N");
    std::vector<std::vector<std::string>> values(width);
    Record record;
    for (const Row& row : records_) {
      const Fault fault = fault_of(row, layout_);
      const bool is_absorbed = fault == Fault::kSurplus && absorber < width;
      if ((fault != Fault::kNone && !is_absorbed) || row.width > Record::kMostFields) continue;
      scanner_.scan(body_.text, row.begin, true, record);
      const std::size_t surplus = is_absorbed ? row.width - width : 0;
      for (std::size_t column = 0; column < width; ++column) {
        FieldSpan field = record.fields[column + (column > absorber ? surplus : 0)];
        if (column == absorber && is_absorbed) {
          field = {field.begin, record.fields[column + surplus].end, false};
        }
        const std::string_view raw = field.in(body_.text);
        if (raw.empty() || std::ranges::count(nulls, raw) > 0) {
          ++report_.columns[column].nulls;
        } else {
          values[column].push_back(scanner_.value_of(body_.text, field));
        }
      }
    }
    return values;
  }

  void describe_columns() {
    report_.columns.resize(layout_.names.size());
    const std::vector<std::vector<std::string>> values = collect_values();
    std::vector<DeclaredColumn> declared;
    if (!options_.schema.empty()) declared = parse_schema(options_.schema);
    std::vector<std::string> names = layout_.names;
    for (std::size_t at = 0; !layout_.has_header && at < std::min(names.size(), declared.size());
         ++at) {
      names[at] = declared[at].name;
    }
    Options with_dialect = options_;
    with_dialect.in.delimiter = layout_.dialect.delimiter;
    std::vector<InferredType> types = infer_types(names, values, with_dialect);
    for (std::size_t at = 0; at < names.size(); ++at) {
      SniffedColumn& column = report_.columns[at];
      const auto own = std::ranges::find(declared, names[at], &DeclaredColumn::name);
      column.name = names[at];
      column.type = own != declared.end() ? own->type : types[at].type;
      if (own == declared.end() && !types[at].note.empty()) report_.notes.push_back(types[at].note);
      for (const std::string& value : values[at]) column.add_example(value);
    }
  }

  const Options& options_;
  SniffReport& report_;
  const Layout& layout_;
  ReferenceScanner scanner_;
  Sample sample_;
  Window body_;
  std::vector<Row> records_;
  Tail footer_;
};

// How far to look for Spark's escapes, which may first show anywhere. It is cheap to search a local
// file for a backslash, and without one its records need no look.
std::uint64_t escape_reach(const Input& input, Text& text) {
  constexpr std::uint64_t kFarthest = 64 << 20;
  if (input.local_file() == nullptr || !text.seekable()) return kSurvey.bytes;
  std::string block(kSurvey.bytes, '\0');
  for (std::uint64_t at = 0; at < kFarthest && !block.empty(); at += block.size()) {
    block.resize(text.read_at(at, block));
    if (block.find('\\') != std::string::npos) return kFarthest;
  }
  return kSurvey.bytes;
}

// Returns false, having changed `options`, if a doubt's likeliest answer deserves another look.
bool examine(Input& input, Options& options, const Control* control, SniffReport& report) {
  const std::unique_ptr<Text> text =
      input.open({.encoding = options.in.encoding, .control = control});
  LayoutFinding finding = find_layout(*text, UINT64_MAX, options);
  if (finding.doubt) {
    const std::optional<OptionValue>& answer = finding.doubt->likeliest;
    if (!answer || !answer->value.empty()) {
      report.notes.push_back(
          fmt::format("Line {}: {}.", finding.doubt_line, finding.doubt->message));
    }
    if (answer && !answer->value.empty() && std::ranges::count(report.suggestions, *answer) == 0) {
      report.suggestions.push_back(*answer);
      options.set(answer->name, answer->value);
      return false;
    }
  }
  if (is_open(spark_signs(finding.layout).escape)) {
    auto [sign, line, likelier] = weigh_escapes(*text, UINT64_MAX, finding.layout, options,
                                                escape_reach(input, *text), control);
    if (sign == EscapeSign::kDoubtful) {
      sign = options.in.escapes_only_in_quotes ? EscapeSign::kFor : likelier;
    }
    if (sign == EscapeSign::kFor) {
      options.in.escape = "\\";
      options.in.escapes_only_in_quotes = true;
      return false;
    }
    if (sign == EscapeSign::kDoubtful) {
      report.notes.push_back(fmt::format("Line {}: {}. {}", line, kEscapeDoubt, kEscapeAdvice));
    }
  }
  report.encoding = text->encoding();
  report.byte_order_mark = text->has_byte_order_mark();
  report.compression = text->compression();
  report.layout = std::move(finding.layout);
  report.header_record_skip = finding.header_record_skip;
  report.evidence = std::move(finding.evidence);
  report.notes.insert(report.notes.end(), report.layout.notes.begin(), report.layout.notes.end());
  Survey(*text, options, report).describe();
  return true;
}

}  // namespace

SniffReport survey(Input& input, const Options& options, const Control* control) {
  SniffReport report;
  report.input = input.name();
  report.stored_size = input.stored_size();
  Options settled = options;
  if (!options.in.expanded().escape) {
    settled.in.escapes_only_in_quotes = is_named_by_spark(input.name());
  }
  while (!examine(input, settled, control, report)) {
  }
  report.command = convert_command_for(report, options);
  return report;
}

}  // namespace cleave::sniffing
