#include "contract/checks/totals.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "api/table_sink.h"
#include "contract/rows/read_job.h"

namespace cleave {
namespace {

class TotalsSink final : public BatchSink, public RecordLog {
 public:
  TotalsSink(Totals& totals, std::string marks) : totals_(totals), marks_(std::move(marks)) {}

  void start(const std::shared_ptr<arrow::Schema>& /*schema*/) override { totals_.sums.clear(); }

  void take(std::shared_ptr<arrow::RecordBatch> batch) override {
    for (int at = 0; at < batch->num_columns(); ++at) {
      totals_.sums[batch->column_name(at)].add(*batch->column(at), marks_);
    }
  }

  [[nodiscard]] bool can_restart() const override { return true; }
  void restart() override { totals_.unsummed_line = 0; }

  void add(std::span<const LoggedRecord> records) override {
    if (totals_.unsummed_line == 0 && !records.empty()) totals_.unsummed_line = records[0].line;
  }

 private:
  Totals& totals_;
  std::string marks_;
};

}  // namespace

bool Totals::is_count(std::string_view text) const {
  const Amount count = parse_amounts(std::to_string(records)).at(0);
  return std::ranges::any_of(parse_amounts(text), [&](const Amount& amount) {
    return amount.places == 0 && amount.value == count.value;
  });
}

Sum Totals::sum_of(const std::string& column) const {
  const auto found = sums.find(column);
  return found == sums.end() ? Sum() : found->second;
}

bool Totals::is_sum(std::string_view text, const std::string& column) const {
  const Sum sum = sum_of(column);
  return !sum.is_zero() && std::ranges::any_of(parse_amounts(text), [&](const Amount& amount) {
    return sum.is(amount);
  });
}

Totals read_totals(ReadJob job, std::shared_ptr<Input> input, std::vector<std::string> columns) {
  Totals totals;
  TotalsSink sink(totals, decimal_marks(job.options));
  job.inputs = {std::move(input)};
  job.options.columns = std::move(columns);
  job.options.provenance = false;
  job.options.templates.clear();
  job.rejects = &sink;
  job.repairs = nullptr;
  job.extents = nullptr;
  for (ColumnRules& column : job.columns) column.nullable = true;
  totals.records = read_into(job, sink).counts.read();
  return totals;
}

Totals AskTotals::operator()(Input& input, const Contract& contract, Control& control) const {
  UnusedLog unused;
  ReadJob job = read_job(contract, unused, unused, control);
  job.spellings = spellings;
  return read_totals(std::move(job), borrowed(input), columns);
}

}  // namespace cleave
