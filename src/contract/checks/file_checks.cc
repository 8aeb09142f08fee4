#include "contract/checks/file_checks.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "contract/checks/footer_check.h"
#include "contract/spec/trailer.h"
#include "core/strings.h"

namespace cleave {
namespace {

constexpr std::size_t kMostFilesWithChecks = 10;

bool has_failed(const RunRecord& record, const std::string& name) {
  return std::ranges::any_of(record.checks, [&](const CheckResult& result) {
    return result.name == name && !result.passed;
  });
}

class FileJudge {
 public:
  FileJudge(const Contract& contract, const CheckingSink& sink, const CountingLog& rejects,
            const Spellings& spellings, Control& control)
      : contract_(contract),
        sink_(sink),
        findings_{sink.plan(), sink.tally(), rejects, nullptr},
        spellings_(spellings),
        control_(control) {
    if (!contract.trailer) return;
    for (const int column : contract.trailer->summed_columns(sink.input())) {
      summed_.push_back(sink.input().field(column)->name());
    }
  }

  // A grown file is judged over all its records. But a run is judged by the new ones alone, so if
  // it fails a gate, the files whose new records fail that gate are to blame.
  [[nodiscard]] std::vector<CheckResult> failed_gates(const FileRead& file,
                                                      const RunRecord& run) const {
    auto results = judge_gates(contract_, findings_, file.record, file.earlier_records);
    for (std::size_t at = 0; file.earlier_records > 0 && at < results.size(); ++at) {
      if (results[at].passed && has_failed(run, results[at].name))
        results[at] = judge_gates(contract_, findings_, file.record, 0)[at];
    }
    std::erase_if(results, [](const CheckResult& result) { return result.passed; });
    return results;
  }

  // What is wrong with the lines below the records, if anything is.
  [[nodiscard]] std::optional<CheckResult> failed_ending(const FileRead& file) const {
    if (!file.footer) return std::nullopt;
    const SkippedFooter& footer = *file.footer;
    const auto failed = [&](const char* name, const char* rule, Mismatch how, std::size_t line) {
      CheckResult result{.name = name,
                         .passed = false,
                         .rule = rule,
                         .observed = std::move(how.observed),
                         .wanted = std::move(how.wanted)};
      // A line may hold anything, so it goes only where samples go.
      if (line < footer.lines.size()) {
        result.samples = {{.file = file.record.location, .text = shortened(footer.lines[line])}};
      }
      return result;
    };
    if (const auto& trailer = contract_.trailer) {
      const Totals totals = trailer->matches(footer) ? totals_for_trailer(file) : Totals();
      auto mismatch = trailer->compare(footer, totals, summed_, contract_, spellings_);
      if (!mismatch) return std::nullopt;
      return failed("trailer", "the file agrees with its trailer", *std::move(mismatch),
                    footer.lines.size() - 1);
    }
    const auto read = [&](std::vector<std::string> columns) {
      return read_again(file, std::move(columns));
    };
    const auto record = find_skipped_record(contract_, footer, sink_.input(), read);
    if (!record) return std::nullopt;
    return failed("footer", "the line that `skip_footer` leaves out is no record",
                  {"a record where `skip_footer` expects its footer, so it seems to be cut short",
                   "a footer. Ask for the whole file; if that line is the feed's real footer, "
                   "describe the file's last line with `trailer.pattern`"},
                  *record);
  }

 private:
  [[nodiscard]] Totals totals_for_trailer(const FileRead& file) const {
    const InputRecord& read = file.record;
    if (!summed_.empty() && (read.begin > 0 || read.records.rejected > 0))
      return read_again(file, summed_);
    Totals totals{.records = file.earlier_records + read.records.read()};
    const auto& files = sink_.tally().sums.files;
    if (const auto sums = files.find(read.location); sums != files.end()) {
      for (std::size_t at = 0; at < summed_.size(); ++at)
        totals.sums[summed_[at]] = sums->second[at];
    }
    return totals;
  }

  [[nodiscard]] Totals read_again(const FileRead& file, std::vector<std::string> columns) const {
    // The other columns and files may have settled a decimal mark.
    Contract settled = contract_;
    settled.table_spellings = spellings_;
    CountingLog unused(nullptr, "");
    return read_totals(read_job(settled, unused, unused, control_), file.input, std::move(columns));
  }

  const Contract& contract_;
  const CheckingSink& sink_;
  Findings findings_;
  const Spellings& spellings_;
  Control& control_;
  std::vector<std::string> summed_;
};

std::string reason_against(const std::string& location, std::span<const CheckResult> failed) {
  std::vector<std::string> faults;
  for (const CheckResult& result : failed) faults.push_back(result.describe());
  return fmt::format("{} {}", visible(location), fmt::join(faults, "; "));
}

}  // namespace

std::vector<BadFile> judge_files(const Contract& contract, const CheckingSink& sink,
                                 const CountingLog& rejects, std::span<const FileRead> files,
                                 RunRecord& record, Control& control) {
  const FileJudge file_judge(contract, sink, rejects, record.spellings, control);
  std::vector<BadFile> bad_files;
  for (const FileRead& file : files) {
    control.throw_if_cancelled();
    std::vector<CheckResult> failed = file_judge.failed_gates(file, record);
    if (auto ending = file_judge.failed_ending(file))
      failed.insert(failed.begin(), *std::move(ending));
    if (failed.empty()) continue;
    const std::string& location = file.record.location;
    bad_files.push_back({location, reason_against(location, failed)});
    if (bad_files.size() > kMostFilesWithChecks) continue;
    for (CheckResult& result : failed) {
      if (files.size() == 1 && has_failed(record, result.name)) continue;
      // The name is a label of metrics, where each new file's own name would start a new series.
      result.name += fmt::format(".file_{}", bad_files.size());
      result.observed = fmt::format("{}: {}", location, result.observed);
      record.checks.push_back(std::move(result));
    }
  }
  return bad_files;
}

std::string reason_to_refuse(const RunRecord& record, std::span<const BadFile> bad_files) {
  std::string reason = reason_to_refuse(record);
  // The failed checks say what is wrong, so only the file is named here.
  if (bad_files.empty() || record.inputs.size() == 1) return reason;
  const std::string first = visible(bad_files[0].location);
  if (bad_files.size() == 1) return fmt::format("{}. The bad file is {}", reason, first);
  return fmt::format("{}. The first of {} is {}", reason, counted(bad_files.size(), "bad file"),
                     first);
}

}  // namespace cleave
