#include "read/split_reading.h"

#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>
#include <gtest/gtest.h>

#include <deque>

#include "core/arrow_check.h"

namespace cleave {
namespace {

ReadJob job_of_task(const ReadJob& job) {
  ReadJob own = job;
  own.rejects = own.repairs = nullptr;
  own.extents = nullptr;
  own.inspect = nullptr;
  own.spellings.reset();
  return own;
}

struct KeptLog final : RecordLog {
  [[nodiscard]] bool can_restart() const override { return false; }
  void restart() override {}
  void add(std::span<const LoggedRecord> more) override {
    for (const LoggedRecord& record : more) records.emplace_back(record).file = "";
  }

  void replay(RecordLog* log, std::uint64_t line_shift) {
    for (LoggedRecord& record : records) record.line += line_shift;
    if (log != nullptr) log->add(records);
  }

  std::vector<LoggedRecord> records;
};

/// All that one task of `read_in_ranges` has written.
struct KeptRead final : BatchSink {
  void start(const std::shared_ptr<arrow::Schema>& given) override { schema = given; }
  void take(std::shared_ptr<arrow::RecordBatch> batch) override {
    batches.push_back(std::move(batch));
  }

  std::shared_ptr<arrow::Schema> schema;
  arrow::RecordBatchVector batches;
  KeptLog rejects;
  KeptLog repairs;
};

std::shared_ptr<arrow::RecordBatch> with_lines_shifted(std::shared_ptr<arrow::RecordBatch> batch,
                                                       std::uint64_t shift) {
  const int at = batch->schema()->GetFieldIndex(std::string(kSourceLineColumn));
  if (at < 0) return batch;
  arrow::Int64Builder lines;
  for (const auto line : arrow::Int64Array(batch->column_data(at))) {
    check(lines.Append(line.value_or(0) + static_cast<std::int64_t>(shift)));
  }
  return unwrap(batch->SetColumn(at, batch->schema()->field(at), unwrap(lines.Finish())));
}

}  // namespace

void JoiningSink::start(const std::shared_ptr<arrow::Schema>& schema) {
  if (!columns_ && std::exchange(is_started_, true)) return;
  sink_.start(select(unwrap(arrow::RecordBatch::MakeEmpty(schema)))->schema());
}

void JoiningSink::take(std::shared_ptr<arrow::RecordBatch> batch) {
  const auto part = sink_.new_part();
  part->append(select(batch));
  part->commit();
}

std::shared_ptr<arrow::RecordBatch> JoiningSink::select(
    const std::shared_ptr<arrow::RecordBatch>& batch) {
  return columns_ ? unwrap(batch->SelectColumns(*columns_)) : batch;
}

RunSurveys SplitReading::surveys_for(const ReadJob& job) {
  rounds = read_tasks = 0;
  return [this, own = job_of_task(job)](const std::vector<std::string>& tasks) {
    ++rounds;
    std::vector<std::string> results;
    results.reserve(tasks.size());
    for (const std::string& task : tasks) results.push_back(run_survey(own, task));
    return results;
  };
}

Summary SplitReading::whole(const ReadJob& job, Sink& sink) const {
  JoiningSink selected(sink, columns);
  return read_into(job, columns ? selected : sink);
}

Summary SplitReading::read_all(const ReadJob& job, SplitPlan plan, Sink& sink) {
  JoiningSink joined(sink, std::nullopt);
  Counts counts;
  for (const std::string& split : plan.splits) counts += read_split(job, split, joined, columns);
  if (plan.is_checked) {
    EXPECT_EQ(counts.read(), plan.summary.counts.read());
    EXPECT_EQ(counts.skipped(), plan.summary.counts.skipped());
  }
  splits += plan.splits.size();
  unchecked_plans += plan.is_checked ? 0 : 1;
  plan.summary.counts = counts;
  return plan.summary;
}

Summary SplitReading::in_splits(const ReadJob& job, Sink& sink) {
  return read_all(job, plan_splits(job, goal), sink);
}

Summary SplitReading::in_surveyed_splits(const ReadJob& job, Sink& sink) {
  return read_all(job, plan_splits(job, goal, surveys_for(job)), sink);
}

Summary SplitReading::in_ranges(const ReadJob& job, Sink& sink) {
  std::deque<KeptRead> kept;
  const auto run_reads = [&](const auto& schema, const std::vector<std::string>& tasks) {
    ++rounds;
    std::vector<std::string> results;
    for (const std::string& task : tasks) {
      KeptRead& read = kept.emplace_back();
      ReadJob own = job_of_task(job);
      if (job.rejects != nullptr) own.rejects = &read.rejects;
      own.repairs = &read.repairs;
      results.push_back(run_read(own, task, read));
      EXPECT_TRUE(!read.schema || read.schema->Equals(*schema));
    }
    return results;
  };
  const SplitPlan plan = read_in_ranges(job, goal, surveys_for(job), run_reads);
  read_tasks = kept.size();
  JoiningSink selected(sink, columns);
  selected.start(plan.schema);
  EXPECT_EQ(plan.reads.size(), plan.splits.size());
  for (std::size_t at = 0; at < plan.reads.size(); ++at) {
    const auto [task, line_shift] = plan.reads[at];
    KeptRead& read = kept.at(task);
    std::uint64_t rows = 0;
    for (const auto& batch : read.batches) {
      rows += batch->num_rows();
      selected.take(with_lines_shifted(batch, line_shift));
    }
    read.rejects.replay(job.rejects, line_shift);
    read.repairs.replay(job.repairs, line_shift);
    KeptRead again;
    ReadJob own = job_of_task(job);
    own.rejects = &again.rejects;
    EXPECT_EQ(read_split(own, plan.splits[at], again).loaded, rows);
  }
  return plan.summary;
}

void SplitReading::compare(const std::vector<std::string>& texts, const Options& options,
                           const Cuts& cuts, bool keeps_rejects) {
  const auto outcome = [&](auto read, const Cuts& own) {
    return read_with(std::bind_front(read, this), texts, options, own, keeps_rejects);
  };
  const Outcome wanted = outcome(&SplitReading::whole, {});
  expect_same(outcome(&SplitReading::in_splits, cuts), wanted);
  {
    SCOPED_TRACE("with surveys");
    expect_same(outcome(&SplitReading::in_surveyed_splits, cuts), wanted);
  }
  if (options.limit) return;
  SCOPED_TRACE("in ranges");
  expect_same(outcome(&SplitReading::in_ranges, cuts), wanted);
}

}  // namespace cleave
