#include "read/outcome.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/arrow_check.h"
#include "types/types.h"

namespace cleave {
namespace {

class RowPart final : public Part {
 public:
  explicit RowPart(std::vector<std::string>& all) : all_(all) {}

  void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    check(batch->ValidateFull());
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      std::string shown;
      for (const auto& column : batch->columns()) {
        auto value = unwrap(column->GetScalar(row));
        if (value->type->id() == arrow::Type::DICTIONARY) continue;
        shown += value->is_valid ? value->ToString() + "/" : "∅/";
      }
      if (!shown.empty()) shown.pop_back();
      rows_.push_back(shown);
    }
  }

  void commit() override { all_.insert(all_.end(), rows_.begin(), rows_.end()); }

 private:
  std::vector<std::string>& all_;
  std::vector<std::string> rows_;
};

class RowSink final : public Sink {
 public:
  explicit RowSink(Outcome& outcome) : outcome_(outcome) {}

  [[nodiscard]] SinkNeeds needs() const override { return {}; }
  [[nodiscard]] std::unique_ptr<Part> new_part() override {
    return std::make_unique<RowPart>(outcome_.rows);
  }
  void finish() override {}

  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    outcome_.rows.clear();
    outcome_.types.clear();
    for (const auto& field : schema->fields()) {
      outcome_.types += fmt::format("{}{}:{}", outcome_.types.empty() ? "" : ",", field->name(),
                                    type_name(*field->type()));
    }
  }

 private:
  Outcome& outcome_;
};

class ListLog final : public RecordLog {
 public:
  explicit ListLog(std::vector<std::string>& list) : list_(list) {}

  [[nodiscard]] bool can_restart() const override { return true; }
  void restart() override { list_.clear(); }
  void add(std::span<const LoggedRecord> records) override {
    for (const LoggedRecord& record : records) {
      list_.push_back(fmt::format("line {} at {} [{}] {}: {}", record.line, record.offset,
                                  record.column, record.reason, record.bytes));
    }
  }

 private:
  std::vector<std::string>& list_;
};

}  // namespace

Outcome read_with(const std::function<Summary(const ReadJob&, Sink&)>& read,
                  const std::vector<std::string>& texts, Options options, const Cuts& cuts,
                  bool keeps_rejects) {
  Outcome outcome;
  RowSink sink(outcome);
  ListLog rejects(outcome.rejects);
  ListLog repairs(outcome.repairs);
  options.threads = cuts.threads;
  ReadJob job{.options = options,
              .rejects = keeps_rejects ? &rejects : nullptr,
              .repairs = &repairs,
              .chunk_bytes = cuts.chunk_bytes,
              .strip_bytes = cuts.strip_bytes,
              .chunk_cells = cuts.chunk_cells};
  for (const std::string& text : texts) job.inputs.push_back(memory_input("text", text));
  try {
    const Summary summary = read(job, sink);
    outcome.summary = summary.describe();
    outcome.passes = summary.passes;
  } catch (const Error& error) {
    return {.summary = error.what()};
  }
  return outcome;
}

Outcome read_text(const std::string& text, Options options, const Cuts& cuts, bool keeps_rejects) {
  return read_with(read_into, {text}, std::move(options), cuts, keeps_rejects);
}

void expect_same(const Outcome& got, const Outcome& wanted) {
  EXPECT_EQ(got.summary, wanted.summary);
  EXPECT_EQ(got.types, wanted.types);
  EXPECT_EQ(got.rows, wanted.rows);
  EXPECT_EQ(got.rejects, wanted.rejects);
  EXPECT_EQ(got.repairs, wanted.repairs);
}

}  // namespace cleave
