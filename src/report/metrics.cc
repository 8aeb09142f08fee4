#include <fmt/format.h>

#include <set>
#include <vector>

#include "core/strings.h"
#include "report/monitoring.h"

namespace cleave {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : visible(value)) {
    if (c == '\\' || c == '"') text += '\\';
    text += c;
  }
  return text + '"';
}

class Gauges {
 public:
  explicit Gauges(const RunRecord& record)
      : common_(label("source", record.name()) + ',' + label("table", record.table)) {}

  /// Begins a family, which is left out if it gets no sample.
  Gauges& family(std::string_view name, std::string_view help) {
    name_ = name;
    header_ = fmt::format("# HELP cleave_{0} {1}\n# TYPE cleave_{0} gauge\n", name, help);
    seen_.clear();
    return *this;
  }

  template <typename Number>
  void add(Number value, const std::string& labels = "") {
    if (!seen_.insert(labels).second) return;  // A repeated series would spoil the whole scrape.
    text_ += std::exchange(header_, "");
    text_ += fmt::format("cleave_{}{{{}{}{}}} {}\n", name_, common_, labels.empty() ? "" : ",",
                         labels, value);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string common_;
  std::string_view name_;
  std::string header_;
  std::set<std::string> seen_;
  std::string text_;
};

void add_run(Gauges& gauges, const RunRecord& record) {
  gauges.family("run_success", "1 unless the last run was refused or failed.")
      .add(record.succeeded() ? 1 : 0);
  gauges.family("run_status", "1 for the status of the last run.");
  for (const RunStatus status :
       {RunStatus::kPublished, RunStatus::kNothingNew, RunStatus::kRefused, RunStatus::kFailed}) {
    gauges.add(record.status == status ? 1 : 0, label("status", name_of(status)));
  }
  gauges.family("run_end_timestamp_seconds", "When the last run ended.")
      .add(std::chrono::system_clock::to_time_t(record.end_time()));
  gauges.family("run_duration_seconds", "How long the last run took.").add(record.seconds);
  gauges.family("table_version", "The table's version after the last run.").add(record.version);

  const RecordCounts& counts = record.records;
  gauges.family("run_records", "Records of the last run, by what became of them.");
  for (const auto& [outcome, count] : {std::pair{"read", counts.read()},
                                       {"loaded", counts.loaded},
                                       {"rejected", counts.rejected},
                                       {"filtered", counts.filtered},
                                       {"repaired", counts.repaired},
                                       {"skipped", counts.skipped}}) {
    gauges.add(count, label("outcome", outcome));
  }
  gauges.family("run_inputs", "Inputs that the last run read.").add(record.inputs.size());
  gauges.family("run_written_files", "Data files that the last run wrote.")
      .add(record.files_written);
  gauges.family("run_written_bytes", "Their size.").add(record.bytes_written);
}

void add_checks(Gauges& gauges, const std::vector<CheckResult>& checks) {
  const auto labels = [](const CheckResult& result) {
    return label("check", result.name) + ',' + label("severity", name_of(result.severity));
  };
  gauges.family("check_passed", "1 if the check passed in the last run.");
  for (const CheckResult& result : checks) gauges.add(result.passed ? 1 : 0, labels(result));
  gauges.family("check_failed_rows", "Rows that failed the check.");
  for (const CheckResult& result : checks) gauges.add(result.failed_rows, labels(result));
  gauges.family("check_value", "What the check observed.");
  for (const CheckResult& result : checks) {
    if (result.value) gauges.add(*result.value, labels(result));
  }
}

void add_columns(Gauges& gauges, const std::vector<ColumnProfile>& columns) {
  gauges.family("column_null_ratio", "The share of loaded rows in which the column is null.");
  for (const ColumnProfile& column : columns) {
    gauges.add(column.null_rate, label("column", column.name));
  }
  gauges.family("column_max_length", "Characters in the column's longest value.");
  for (const ColumnProfile& column : columns) {
    if (column.max_length) gauges.add(*column.max_length, label("column", column.name));
  }
}

}  // namespace

std::string prometheus_metrics(const RunRecord& record) {
  Gauges gauges(record);
  add_run(gauges, record);
  add_checks(gauges, record.checks);
  add_columns(gauges, record.columns);
  return gauges.text();
}

}  // namespace cleave
