#pragma once

#include <optional>
#include <string>
#include <vector>

#include "native/files.h"
#include "native/request.h"
#include "read/splits.h"

namespace cleave::spark {

/// A request as a job for the reader. The driver and each task derive the same one.
struct SourceJob {
  explicit SourceJob(const Request& request);

  [[nodiscard]] bool takes_bad_records() const {
    return keeps_bad_records || settings.mode == Mode::kDropMalformed ||
           !job.options.rejects.empty();
  }

  /// The job as a task has it: on one thread, and with the inputs that it could not find by itself.
  [[nodiscard]] ReadJob for_task() const;

  std::vector<std::string> paths;
  ReadSettings settings;
  ReadJob job;  ///< Without inputs and logs.
  std::string corrupt_column;
  bool keeps_bad_records = false;  ///< As rows, with their text in `corrupt_column`.
};

struct SourcePlan {
  SplitPlan plan;
  Pairs columns;  ///< Names and Spark's types: the plan's columns, and then any corrupt column.
};

/// Plans the read of `files`, which are names that `find_files` gave, in its order. With a
/// `limit`, the plan may end after so many rows.
SourcePlan plan_source(const Request& request, const std::vector<std::string>& files,
                       std::optional<std::uint64_t> limit, SplitGoal goal,
                       const FileSearch& search);

}  // namespace cleave::spark
