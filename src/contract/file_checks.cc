#include "contract/file_checks.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "contract/footer_check.h"
#include "contract/trailer.h"
#include "core/strings.h"

namespace cleave {
namespace {

constexpr std::size_t kMostFilesWithChecks = 10;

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

  [[nodiscard]] std::vector<CheckResult> failed_gates(const FileRead& file) const {
    auto results = judge_gates(contract_, findings_, file.record, file.earlier_records);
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
      if (auto mismatch = trailer->compare(footer, totals, summed_, contract_.reading)) {
        return failed("trailer", "the file agrees with its trailer", *std::move(mismatch),
                      footer.lines.size() - 1);
      }
      if (footer.lines.size() == 1 || trailer->counts_records()) return std::nullopt;
    }
    const auto read = [&](std::vector<std::string> columns) {
      return read_again(file, std::move(columns));
    };
    if (!skips_a_record(contract_, footer, sink_.input(), read)) return std::nullopt;
    return failed("footer", "the line that `skip_footer` leaves out is no record",
                  {"a record where `skip_footer` expects its footer, so it seems to be cut short",
                   "a footer. Ask for the whole file; if that line is the feed's real footer, "
                   "describe it with `trailer.pattern`"},
                  0);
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

bool has_failed(const RunRecord& record, const std::string& name) {
  return std::ranges::any_of(record.checks, [&](const CheckResult& result) {
    return result.name == name && !result.passed;
  });
}

}  // namespace

std::vector<BadFile> judge_files(const Contract& contract, const CheckingSink& sink,
                                 const CountingLog& rejects, std::span<const FileRead> files,
                                 RunRecord& record, Control& control) {
  const FileJudge file_judge(contract, sink, rejects, record.spellings, control);
  std::vector<BadFile> bad_files;
  for (const FileRead& file : files) {
    control.throw_if_cancelled();
    std::vector<CheckResult> failed = file_judge.failed_gates(file);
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
  const auto is_about_a_file = [](const CheckResult& result) {
    return result.name.ends_with(".file_1");
  };
  if (bad_files.empty() || std::ranges::none_of(record.checks, is_about_a_file)) return reason;
  if (bad_files.size() == 1) return fmt::format("{}. {}", reason, bad_files[0].reason);
  return fmt::format("{}. Of {}, {}", reason, counted(bad_files.size(), "bad file"),
                     bad_files[0].reason);
}

}  // namespace cleave
