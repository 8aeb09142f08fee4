#include "repair/repairer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/strings.h"

namespace cleave {
namespace {

// Bounds the work on a file whose lines never add up to a record.
constexpr std::size_t kMostRejoinedLines = 1000;
constexpr std::string_view kNoQuotesAdvice =
    "If quotes are plain data in this file, use --quote none.";

/// Adds `line` to `record`, whose last field goes on in the line's first.
void append_line(Record& record, const Record& line) {
  record.fields.back().end = line.fields[0].end;
  record.fields.insert(record.fields.end(), line.fields.begin() + 1, line.fields.end());
  record.field_count += line.field_count - 1;
  record.end = line.end;
  record.next = line.next;
}

}  // namespace

std::string describe_repairs(std::uint8_t repairs) {
  std::vector<std::string_view> done;
  if ((repairs & kRejoined) != 0) done.emplace_back("rejoined its lines");
  if ((repairs & kAbsorbed) != 0) done.emplace_back("absorbed surplus delimiters");
  if ((repairs & kPadded) != 0) done.emplace_back("padded it with nulls");
  return fmt::to_string(fmt::join(done, " and "));
}

std::string Mender::count_mismatch(const Record& record) const {
  return fmt::format("the record has {}, but {} {}", counted(record.field_count, "field"),
                     plan_.has_header ? "the header has" : "it should have", plan_.columns);
}

void Mender::drop_trailing_delimiter(Record& record) const {
  if (plan_.trailing_delimiter && record.field_count > plan_.columns &&
      record.fields.back().begin == record.fields.back().end) {
    record.fields.pop_back();
    --record.field_count;
  }
}

// Stray delimiters can make up for the fields that a line break cut off. Then only the types tell.
bool Mender::is_whole(std::string_view text, const Record& record) {
  if (record.field_count < plan_.columns) return false;
  return !plan_.absorbs() || record.field_count > Record::kMostFields || fits_types(text, record);
}

bool Mender::fits_types(std::string_view text, const Record& record) {
  trial_ = record.fields;
  if (plan_.absorbing_column) {
    join_fields(trial_, *plan_.absorbing_column, record.field_count - plan_.columns + 1);
  }
  return absorber_.absorb(text, scanner_.dialect().quote.size(), plan_.tests, trial_) !=
         Absorber::Result::kNoWay;
}

Mender::Joining Mender::complete_short(std::string_view text, bool at_end, Record& record) {
  // A line without a delimiter could as well end the record before it.
  if (record.field_count == 1 && !plan_.tests.front() && !plan_.tests.back()) {
    return Joining::kAmbiguous;
  }
  whole_ = record;
  for (std::size_t lines = 1; !is_whole(text, whole_); ++lines) {
    const bool may_hold_break = plan_.absorbs() || !plan_.tests[whole_.field_count - 1];
    if (lines == kMostRejoinedLines || whole_.next == text.size() || whole_.fields.back().quoted ||
        !may_hold_break) {
      return Joining::kUnchanged;
    }
    scanner_.scan_continuation(text, whole_.next, at_end, line_);
    if (line_.status == RecordStatus::kIncomplete) return Joining::kIncomplete;
    drop_trailing_delimiter(line_);
    if (line_.status != RecordStatus::kOk) return Joining::kUnchanged;
    const bool may_start_field = whole_.field_count == 1 && !plan_.tests.front();
    if (!may_start_field && is_whole(text, line_)) return Joining::kUnchanged;
    append_line(whole_, line_);
  }
  drop_trailing_delimiter(whole_);
  if (!plan_.absorbs() && (whole_.field_count > plan_.columns || !fits_types(text, whole_))) {
    return Joining::kUnchanged;
  }
  std::swap(record, whole_);
  return Joining::kJoined;
}

// A break in the last column leaves a whole record, and then lines without a delimiter. Those are
// certain to belong to it only if the first column cannot take them.
Mender::Joining Mender::extend_last_field(std::string_view text, bool at_end, Record& record) {
  if (plan_.tests.back() || !plan_.tests.front() || record.fields.back().quoted ||
      record.fields.back().end != record.end) {
    return Joining::kUnchanged;
  }
  const std::string& comment = scanner_.dialect().comment;
  Joining result = Joining::kUnchanged;
  for (std::size_t at = record.next, lines = 1; at < text.size() && lines < kMostRejoinedLines;
       at = line_.next, ++lines) {
    scanner_.scan_continuation(text, at, at_end, line_);
    if (line_.status == RecordStatus::kIncomplete) return Joining::kIncomplete;
    if (line_.status != RecordStatus::kOk || line_.field_count > 1) break;
    if (!comment.empty() && text.substr(at).starts_with(comment)) break;
    if (line_.end == line_.begin) continue;  // Blank lines belong to it only if more follows.
    append_line(record, line_);
    result = Joining::kJoined;
  }
  return result;
}

Mender::Joining Mender::rejoin(std::string_view text, bool at_end, Record& record) {
  const bool is_short = !is_whole(text, record);
  const Joining first = is_short ? complete_short(text, at_end, record) : Joining::kUnchanged;
  if (is_short && first != Joining::kJoined) return first;
  const Joining last = extend_last_field(text, at_end, record);
  return last == Joining::kUnchanged ? first : last;
}

// A quote that was never closed pairs up with a later one, and takes good records with it. That is
// what happened if the line after the one where it opened is a record by itself.
bool Mender::has_runaway_quote(std::string_view text, Record& record) {
  for (const FieldSpan& field : record.fields) {
    if (!field.quoted) continue;
    const std::size_t line_end = scanner_.find_record_end(text.substr(0, field.end), field.begin);
    if (line_end == field.end) continue;
    const std::size_t next = line_end + scanner_.record_end_at(text, line_end);
    scanner_.scan(text.substr(0, record.end), next, true, line_);
    if (line_.status != RecordStatus::kOk) return false;
    drop_trailing_delimiter(line_);
    if (line_.field_count != plan_.columns) return false;
    record.end = line_end;
    record.next = next;
    return true;
  }
  return false;
}

Mender::Outcome Mender::fit(std::string_view text, bool at_end, Record& record) {
  if (record.field_count == plan_.columns) return {};
  const bool has_named_owner = plan_.absorbing_column && record.field_count > plan_.columns;
  if (!has_named_owner && has_runaway_quote(text, record)) {
    return {.reason = "a quote opens a field and does not close on its line",
            .advice = kNoQuotesAdvice};
  }
  if (record.field_count < plan_.columns) {
    if (!plan_.pads) {
      return {
          .reason = count_mismatch(record),
          .advice = at_end && text.find_first_not_of("\r\n", record.next) == std::string_view::npos
                        ? "If it is a footer, use --skip-footer 1; if its last fields are "
                          "just missing, --pad. The file may also have been cut off."
                        : "If a line break in a field tore it, use --rejoin; if its last "
                          "fields are just missing, --pad."};
    }
    record.fields.resize(plan_.columns);
    return {.repairs = kPadded};
  }
  if (!plan_.absorbs() || record.field_count > Record::kMostFields) {
    return {
        .reason = count_mismatch(record),
        .advice = "If a column's text holds the delimiter, use --absorb COLUMN or --absorb auto."};
  }
  if (plan_.absorbing_column) {
    join_fields(record.fields, *plan_.absorbing_column, record.field_count - plan_.columns + 1);
    return {.repairs = kAbsorbed};
  }
  const Absorber::Result result =
      absorber_.absorb(text, scanner_.dialect().quote.size(), plan_.tests, record.fields);
  if (result == Absorber::Result::kRejoined) return {.repairs = kAbsorbed};
  std::string_view why = "that is too many to try every rejoining";
  if (result == Absorber::Result::kNoWay) why = "no rejoining fits the column types";
  if (result == Absorber::Result::kSeveralWays) why = "several rejoinings fit the column types";
  return {.reason = fmt::format("{}, and {}", count_mismatch(record), why),
          .advice = "Name the column with --absorb COLUMN, or declare more types with --schema."};
}

Mender::Outcome Mender::mend(std::string_view text, bool at_end, Record& record) {
  if (record.status == RecordStatus::kUnclosedQuote) {
    return {.reason = "a quote opens a field and never closes", .advice = kNoQuotesAdvice};
  }
  if (record.status == RecordStatus::kTextAfterQuote) {
    return {.reason = "a quoted field is not closed, or has text after its closing quote",
            .advice =
                "If a backslash protects quotes, as Spark writes them, use --dialect spark; if "
                "quotes are plain data in this file, --quote none."};
  }
  drop_trailing_delimiter(record);
  const Joining joining = plan_.rejoins ? rejoin(text, at_end, record) : Joining::kUnchanged;
  if (joining == Joining::kIncomplete) return {.is_incomplete = true};
  if (joining == Joining::kAmbiguous) {
    return {.reason = "the line could end the record before it or start the one after it",
            .advice =
                "The first and the last column are both text; if one is not, declare its "
                "type with --schema."};
  }
  Outcome outcome = fit(text, at_end, record);
  if (joining == Joining::kJoined) outcome.repairs |= kRejoined;
  return outcome;
}

}  // namespace cleave
