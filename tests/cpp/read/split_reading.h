// Reads in splits, planned in each of three ways, to compare with the whole read.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "api/table_sink.h"
#include "read/outcome.h"
#include "read/splits.h"

namespace cleave {

/// Gathers several reads, and may keep only some columns of each.
class JoiningSink final : public BatchSink {
 public:
  JoiningSink(Sink& sink, std::optional<std::vector<int>> columns)
      : sink_(sink), columns_(std::move(columns)) {}

  void start(const std::shared_ptr<arrow::Schema>& schema) override;
  void take(std::shared_ptr<arrow::RecordBatch> batch) override;

 private:
  std::shared_ptr<arrow::RecordBatch> select(const std::shared_ptr<arrow::RecordBatch>& batch);

  Sink& sink_;
  std::optional<std::vector<int>> columns_;
  bool is_started_ = false;
};

struct SplitReading {
  SplitGoal goal;
  std::optional<std::vector<int>> columns;
  std::size_t splits = 0;
  std::size_t unchecked_plans = 0;
  // Of the last read that had tasks.
  std::size_t rounds = 0;
  std::size_t read_tasks = 0;

  /// Runs each task with a job that lacks all that only a driver has.
  RunSurveys surveys_for(const ReadJob& job);

  Summary whole(const ReadJob& job, Sink& sink) const;
  Summary in_splits(const ReadJob& job, Sink& sink);
  Summary in_surveyed_splits(const ReadJob& job, Sink& sink);
  /// The rows and logs of the tasks of `read_in_ranges` that count, with their lines shifted.
  Summary in_ranges(const ReadJob& job, Sink& sink);

  void compare(const std::vector<std::string>& texts, const Options& options, const Cuts& cuts = {},
               bool keeps_rejects = true);

 private:
  Summary read_all(const ReadJob& job, SplitPlan plan, Sink& sink);
};

}  // namespace cleave
