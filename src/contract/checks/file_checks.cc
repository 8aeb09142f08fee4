// Checks each file of a load by itself, so that good files cannot hide a bad one.
#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "column/letter_case.h"
#include "contract/checks/checks.h"
#include "contract/privacy/quotations.h"
#include "contract/spec/trailer.h"
#include "core/record_log.h"
#include "core/strings.h"
#include "formats/format.h"
#include "read/spellings.h"

namespace cleave {
namespace {

constexpr std::size_t kMostFilesWithChecks = 10;
constexpr std::size_t kMostShownOfLine = 80;

// The possible readings of a trailer's sum. A sender may write it plainly or like the column's
// values, so it is read both before and after their cleaning. `mark` decides what `1.234` is.
std::vector<Amount> stated_sum(std::string_view text, const std::string& column,
                               const Contract& contract, const std::string& mark) {
  if (trim(text).empty()) return {Amount()};  // As databases write the sum of no rows.
  const auto read = [&](std::string_view number) {
    const std::vector<Amount> amounts = parse_amounts(number, mark);
    return amounts.empty() ? parse_amounts(number, decimal_marks(contract.reading)) : amounts;
  };
  std::vector<Amount> amounts = read(text);
  const auto rules = std::ranges::find(contract.columns, column, &ColumnRules::name);
  if (rules != contract.columns.end() && rules->cleaner) {
    std::string scratch;
    std::ranges::copy(read(rules->cleaner->clean(text, scratch).value_or("")),
                      std::back_inserter(amounts));
  }
  return amounts;
}

// Describes the file's actual sum if that is not the stated one. Otherwise empty.
std::string sum_found(const Totals& totals, const std::string& column,
                      const std::vector<Amount>& stated, bool is_hidden) {
  if (totals.unsummed_line > 0) {
    return fmt::format("no sum of {}, since the record on line {} cannot be read", column,
                       totals.unsummed_line);
  }
  const Sum sum = totals.sum_of(column);
  if (std::ranges::any_of(stated, [&](const Amount& amount) { return sum.is(amount); })) return "";
  if (is_hidden) return "another sum in " + column;  // The sum of one record is its value.
  return fmt::format("a sum of {} in {}", sum.text(stated.empty() ? 2 : stated[0].places), column);
}

bool has_failed(const RunRecord& record, const std::string& name) {
  return std::ranges::any_of(record.checks, [&](const CheckResult& result) {
    return result.name == name && !result.passed;
  });
}

// Marks a check as failed by one of the file's skipped lines. A line may hold any data, so it is
// shown only as a sample.
CheckResult failed_at_line(CheckResult result, const Delivery& file, std::size_t line,
                           const Privacy& privacy) {
  result.passed = false;
  if (const auto& lines = file.extent.footer->lines; line < lines.size()) {
    const std::string text = privacy.hides_text() ? record_outline(lines[line]) : lines[line];
    result.samples = {{.file = file.record.location, .text = shortened(text)}};
  }
  return result;
}

class FileChecker {
 public:
  FileChecker(const Contract& contract, const ReadResults& read, const RunRecord& run,
              FileQuestions& questions)
      : contract_(contract), read_(read), run_(run), questions_(questions) {
    if (!contract.trailer) return;
    for (const int column : contract.trailer->summed_columns(read.rows.input())) {
      summed_.push_back(read.rows.input().field(column)->name());
    }
  }

  [[nodiscard]] std::vector<CheckResult> failed_checks(const Delivery& file) const {
    std::vector<CheckResult> results = gates(file);
    if (file.extent.footer)
      results.insert(results.begin(), contract_.trailer ? trailer(file) : footer(file));
    std::erase_if(results, [](const CheckResult& result) { return result.passed; });
    return results;
  }

 private:
  // A file that has grown is checked over all its records, but the run over the new ones alone. So
  // if the run fails a gate, the files whose new records fail it are to blame.
  [[nodiscard]] std::vector<CheckResult> gates(const Delivery& file) const {
    auto results = check_gates(contract_, read_, file.record, file.extent.earlier_records);
    for (std::size_t at = 0; file.extent.earlier_records > 0 && at < results.size(); ++at) {
      if (results[at].passed && has_failed(run_, results[at].name))
        results[at] = check_gates(contract_, read_, file.record, 0)[at];
    }
    return results;
  }

  [[nodiscard]] CheckResult footer(const Delivery& file) const {
    const auto line =
        find_skipped_record(contract_, *file.extent.footer, read_.rows.input(),
                            std::bind_front(&FileChecker::read_again, this, std::cref(file)));
    if (!line) return {};
    return failed_at_line(
        {.name = "footer",
         .rule = "the line that `skip_footer` leaves out is no record",
         .observed = "a record where `skip_footer` expects its footer, so it seems to be cut short",
         .wanted = "a footer. Ask for the whole file; if that line is the feed's real footer, "
                   "describe the file's last line with `trailer.pattern`"},
        file, *line, contract_.privacy);
  }

  [[nodiscard]] CheckResult trailer(const Delivery& file) const {
    const SkippedFooter& footer = *file.extent.footer;
    const auto failed = [&](std::string observed, std::string wanted) {
      return failed_at_line({.name = "trailer",
                             .rule = "the file agrees with its trailer",
                             .observed = std::move(observed),
                             .wanted = std::move(wanted)},
                            file, footer.lines.size() - 1, contract_.privacy);
    };
    const auto groups = contract_.trailer->match(footer);
    if (!groups) {
      return failed("no trailer at its end, so it may be cut short",
                    fmt::format("a last line that matches '{}'",
                                shortened(contract_.settings["trailer"]["pattern"].written,
                                          kMostShownOfLine)));
    }
    const Totals totals = totals_of(file);
    std::vector<std::string> found;
    std::vector<std::string> stated;
    auto column = summed_.begin();
    for (const auto& [group, text] : *groups) {
      const bool is_rows = group == kRowsGroup;
      const std::string name = is_rows || column == summed_.end() ? std::string(group) : *column++;
      if (text.data() == nullptr || (is_rows && totals.is_count(text))) continue;
      const std::string mark =
          settled_mark(run_.spellings, dialect_name(footer.layout, contract_.reading), name);
      // A loose pattern may match a record, so its groups may be any of that record's values.
      const bool is_hidden = contract_.privacy.has_sensitive() ||
                             contract_.privacy.hidden_fields().contains(caseless(name));
      std::string actual =
          is_rows ? counted(totals.records, "record")
                  : sum_found(totals, name, stated_sum(text, name, contract_, mark), is_hidden);
      if (actual.empty()) continue;
      found.push_back(std::move(actual));
      stated.push_back(visible(is_hidden ? kHiddenText : trim(text), kMostShownOfLine));
    }
    if (found.empty()) return {};
    return failed(fmt::format("{}", fmt::join(found, " and ")),
                  fmt::format("{}, as its trailer states", fmt::join(stated, " and ")));
  }

  [[nodiscard]] Totals totals_of(const Delivery& file) const {
    const InputRecord& input = file.record;
    if (!summed_.empty() && (input.begin > 0 || input.records.rejected > 0))
      return read_again(file, summed_);
    Totals totals{.records = file.extent.earlier_records + input.records.read()};
    const auto& files = read_.rows.stats().sums.files;
    if (const auto sums = files.find(input.location); sums != files.end()) {
      for (std::size_t at = 0; at < summed_.size(); ++at)
        totals.sums[summed_[at]] = sums->second[at];
    }
    return totals;
  }

  [[nodiscard]] Totals read_again(const Delivery& file, std::vector<std::string> columns) const {
    return questions_.ask(*file.input, AskTotals{std::move(columns), run_.spellings});
  }

  const Contract& contract_;
  const ReadResults& read_;
  const RunRecord& run_;
  FileQuestions& questions_;
  std::vector<std::string> summed_;
};

}  // namespace

std::vector<BadFile> check_files(const Contract& contract, const ReadResults& read,
                                 std::span<const Delivery> files, RunRecord& record,
                                 FileQuestions& questions, const Control& control) {
  const FileChecker checker(contract, read, record, questions);
  std::vector<std::vector<CheckResult>> failures(files.size());
  questions.for_each(1, files.size(), [&](std::size_t at) {
    control.throw_if_cancelled();
    failures[at] = checker.failed_checks(files[at]);
  });
  std::vector<BadFile> bad_files;
  for (std::size_t at = 0; const Delivery& file : files) {
    std::vector<CheckResult>& failed = failures[at++];
    if (failed.empty()) continue;
    const std::string& location = file.record.location;
    std::vector<std::string> reasons;
    for (const CheckResult& result : failed) reasons.push_back(result.describe());
    bad_files.push_back(
        {location, fmt::format("{} {}", visible(location), fmt::join(reasons, "; "))});
    if (bad_files.size() > kMostFilesWithChecks) continue;
    for (CheckResult& result : failed) {
      if (files.size() == 1 && has_failed(record, result.name)) continue;
      // The name becomes a label of metrics, where each new file's name would start a new series.
      result.name += fmt::format(".file_{}", bad_files.size());
      result.observed = fmt::format("{}: {}", location, result.observed);
      record.checks.push_back(std::move(result));
    }
  }
  return bad_files;
}

}  // namespace cleave
