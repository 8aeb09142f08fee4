#include "contract/checks/load_checks.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "contract/spec/cleaning.h"
#include "core/arithmetic.h"
#include "core/strings.h"
#include "types/types.h"

namespace cleave {
namespace {

// Never rounds to all or to none.
std::string as_percent(double share) {
  for (int digits = 2;; ++digits) {
    const double scale = std::pow(10.0, digits);
    const double rounded = std::round(share * 100 * scale) / scale;
    if (digits == 9 || ((rounded == 100) == (share == 1) && (rounded == 0) == (share == 0))) {
      return fmt::format("{:.12g}%", rounded);
    }
  }
}

std::string transformation_of(const Contract& contract, const std::string& name) {
  if (const Setting& derived = contract.settings["derive"][name]) return derived.written;
  for (const Setting& column : contract.settings["schema"].children) {
    if (column["name"].text == name) return describe_cleaning(column["cleaning_rules"]);
  }
  return "";
}

void add_profiles(const Contract& contract, const Findings& found, RunRecord& record) {
  for (int at = 0; const ColumnTally& column : found.tally.columns) {
    const arrow::Field& field = *found.plan.output().field(at++);
    const bool is_text = field.type()->id() == arrow::Type::STRING;
    record.columns.push_back(
        {.name = field.name(),
         .type = type_name(*field.type()),
         .nulls = column.nulls,
         .null_rate = share_of(column.nulls, found.tally.loaded, 0),
         .max_length = is_text ? std::optional(column.max_length) : std::nullopt,
         .longest = column.longest,
         .sources = found.plan.evaluator.reads_of({field.name()}).sources,
         .transformation = transformation_of(contract, field.name())});
  }
}

void judge_rows(const Rule& rule, std::size_t number, const Findings& found, CheckResult& result) {
  const sql::Reads& reads = found.plan.reads[number];
  const Failures rejected = found.rejects.touching(reads.sources);
  Failures failures = found.tally.rules[number];
  failures.merge(rejected);
  const std::uint64_t rows = found.tally.loaded + rejected.count;
  const double share = share_of(rows - failures.count, rows, 1);
  result.passed = share >= rule.threshold;
  if (reads.direct.size() == 1) result.column = reads.direct[0];
  result.observed = fmt::format("{} of {} pass", as_percent(share), counted(rows, "row"));
  if (rejected.count > 0) result.observed += ", counting " + counted(rejected.count, "reject");
  result.wanted = "at least " + as_percent(rule.threshold);
  result.value = share;
  result.failed_rows = failures.count;
  result.samples = std::move(failures.samples);
}

void judge_row_count(const Setting& terms, std::uint64_t loaded, CheckResult& result) {
  const auto rows = static_cast<double>(loaded);
  result.passed = rows >= terms["min"].number_or(0) && rows <= terms["max"].number_or(rows);
  result.observed = counted(loaded, "row");
  result.wanted = !terms["max"]   ? "at least " + terms["min"].text
                  : !terms["min"] ? "at most " + terms["max"].text
                                  : fmt::format("{} to {}", terms["min"].text, terms["max"].text);
  result.value = rows;
}

void judge_null_rises(double most, const RunRecord& record, const RunRecord& previous,
                      CheckResult& result) {
  constexpr double kRounding = 1e-12;
  for (const ColumnProfile& now : record.columns) {
    const auto before = std::ranges::find(previous.columns, now.name, &ColumnProfile::name);
    if (before == previous.columns.end() || now.null_rate - before->null_rate <= most + kRounding) {
      continue;
    }
    result.passed = false;
    result.observed += fmt::format("; nulls in {} rose from {} to {}", visible(now.name),
                                   as_percent(before->null_rate), as_percent(now.null_rate));
  }
}

void judge_change(const Setting& terms, const RunRecord& record, const RunRecord* previous,
                  CheckResult& result) {
  std::vector<std::string> bounds;
  for (const auto& [key, words] : {std::pair{"max_drop", "fewer rows"},
                                   {"max_growth", "more rows"},
                                   {"max_null_rate_rise", "more of a column null"}}) {
    if (terms[key]) bounds.push_back(as_percent(terms[key].number_or(0)) + " " + words);
  }
  result.wanted = fmt::format("at most {}", fmt::join(bounds, ", "));
  if (previous == nullptr) {
    result.observed = "there is no earlier load";
    return;
  }
  const std::uint64_t before = previous->records.loaded;
  const std::uint64_t now = record.records.loaded;
  const double change = share_of(std::max(now, before) - std::min(now, before), before, 0);
  result.passed = change <= terms[now < before ? "max_drop" : "max_growth"].number_or(HUGE_VAL);
  result.value = now < before ? -change : change;
  result.observed = fmt::format("{} after {} ({}{})", counted(now, "row"), counted(before, "row"),
                                now < before ? '-' : '+', as_percent(change));
  judge_null_rises(terms["max_null_rate_rise"].number_or(1), record, *previous, result);
}

CheckResult judge_min_loaded(const Contract& contract, std::uint64_t records, Failures rejected) {
  const double least = contract.settings["gates"]["min_loaded"].number_or(1);
  const double share = share_of(records - rejected.count, records, 1);
  rejected.samples.resize(std::min(rejected.samples.size(), kMostSamples));
  return {.name = "min_loaded",
          .passed = share >= least,
          .rule = "the share of records that are not rejected",
          .observed =
              fmt::format("{} of {} could be read", as_percent(share), counted(records, "record")),
          .wanted = "at least " + as_percent(least),
          .value = share,
          .failed_rows = rejected.count,
          .samples = std::move(rejected.samples)};
}

std::vector<std::string> sources_of(const Setting& gate, const Findings& found) {
  return found.plan.evaluator.reads_of({gate.key}).sources;
}

// `nulls` are among the `loaded` rows, and the `rejected` records come on top of those.
CheckResult judge_null_rate(const Setting& gate, std::uint64_t loaded, std::uint64_t nulls,
                            Failures rejected) {
  const std::uint64_t rows = loaded + rejected.count;
  const double share = share_of(nulls + rejected.count, rows, 0);
  return {.name = "max_null_rate." + gate.key,
          .passed = share <= gate.number_or(1),
          .rule = "the share of rows in which the column is null or was rejected",
          .column = gate.key,
          .observed = fmt::format("{} of {} lack a value", as_percent(share), counted(rows, "row")),
          .wanted = "at most " + as_percent(gate.number_or(1)),
          .value = share,
          .failed_rows = nulls + rejected.count,
          .samples = std::move(rejected.samples)};
}

// The reader has rejected the nulls that it saw, but `derive` can make more.
void judge_derived_nulls(const Contract& contract, RunRecord& record) {
  for (const ColumnRules& declared : contract.columns) {
    if (declared.nullable) continue;
    for (const ColumnProfile& column : record.columns) {
      if (column.nulls == 0 || !equals_ignoring_case(column.name, declared.name)) continue;
      record.checks.push_back({.name = "nullable." + column.name,
                               .passed = false,
                               .rule = "the column is not nullable",
                               .column = column.name,
                               .observed = "`derive` gives null in " + counted(column.nulls, "row"),
                               .wanted = "none",
                               .value = column.null_rate,
                               .failed_rows = column.nulls});
    }
  }
}

}  // namespace

void judge(const Contract& contract, const Findings& findings, RunRecord& record) {
  add_profiles(contract, findings, record);
  for (std::size_t number = 0; number < contract.rules.size(); ++number) {
    const Rule& rule = contract.rules[number];
    CheckResult result{.name = rule.name, .severity = rule.severity, .rule = rule.wording};
    if (rule.kind == Rule::Kind::kRowCount) {
      judge_row_count(rule.terms, record.records.loaded, result);
    } else if (rule.kind == Rule::Kind::kChange) {
      judge_change(rule.terms, record, findings.previous, result);
    } else {
      judge_rows(rule, number, findings, result);
    }
    record.checks.push_back(std::move(result));
  }
  judge_derived_nulls(contract, record);
  record.checks.push_back(judge_min_loaded(contract, record.records.read(),
                                           {record.records.rejected, findings.rejects.first()}));
  const Tally& tally = findings.tally;
  for (const Setting& gate : contract.settings["gates"]["max_null_rate"].children) {
    const std::size_t column = findings.plan.output().GetFieldIndex(gate.key);
    record.checks.push_back(judge_null_rate(
        gate, tally.loaded, column < tally.columns.size() ? tally.columns[column].nulls : 0,
        findings.rejects.touching(sources_of(gate, findings))));
  }
}

std::vector<CheckResult> judge_gates(const Contract& contract, const Findings& findings,
                                     const InputRecord& input, std::uint64_t earlier_records) {
  const RecordCounts& counts = input.records;
  std::vector<CheckResult> results{
      judge_min_loaded(contract, earlier_records + counts.read(),
                       {counts.rejected, findings.rejects.first_of(input.location)})};
  const auto tally = findings.tally.inputs.find(input.location);
  for (std::size_t at = 0;
       const Setting& gate : contract.settings["gates"]["max_null_rate"].children) {
    const bool has_rows = tally != findings.tally.inputs.end() && at < tally->second.nulls.size();
    const std::uint64_t rejected =
        counts.rejected == 0
            ? 0
            : findings.rejects.count_touching(sources_of(gate, findings), input.location);
    results.push_back(judge_null_rate(gate, earlier_records + counts.loaded,
                                      has_rows ? tally->second.nulls[at] : 0, {rejected}));
    ++at;
  }
  return results;
}

std::string reason_to_refuse(const RunRecord& record) {
  std::vector<std::string> failed;
  for (const CheckResult& result : record.checks) {
    if (!result.passed && result.severity == Severity::kError)
      failed.push_back(visible(result.name));
  }
  if (failed.empty()) return "";
  return fmt::format("{} failed: {}", counted(failed.size(), "check"), fmt::join(failed, ", "));
}

}  // namespace cleave
