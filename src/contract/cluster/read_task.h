#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "contract/cluster/task.h"

namespace cleave {

/// What the shuffle has found out about one key set of a task's rows.
struct SettledKeys {
  bool is_settled = false;
  std::string repeats;  ///< A file with their packed `RowSet`, if there are any.
  std::uint64_t rows = 0;
  std::uint64_t digest = 0;

  friend void each_member(auto& visit, SettledKeys& own) {
    visit(own.is_settled, own.repeats, own.rows, own.digest);
  }
};

/// One key set of a task's rows.
struct TaskKeys {
  std::string path;  ///< A file with the `KeyHash` of each row, unless they were settled.
  std::uint64_t rows = 0;
  std::uint64_t repeats = 0;
  std::uint64_t digest = 0;
  KeyRanges ranges;

  friend void each_member(auto& visit, TaskKeys& own) {
    visit(own.path, own.rows, own.repeats, own.digest, own.ranges);
  }
};

/// The rejects or the repairs of a task.
struct TaskLog {
  std::string path;  ///< A file as `RecordLogFile` writes it, if there are any.
  LogCounts counts;

  friend void each_member(auto& visit, TaskLog& own) { visit(own.path, own.counts); }
};

/// Does a task of `RunSurveys`.
struct SurveyInputs {
  static constexpr std::string_view kName = "survey";
  std::string task;

  std::string run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, SurveyInputs& own) { visit(own.task); }
};

/// Reads, checks and writes one split.
struct ReadSplit {
  static constexpr std::string_view kName = "read split";

  struct Result {
    std::string survey;  ///< From `run_read`. If that has failed, the other members are empty.
    RowStats stats;
    WrittenFiles written;
    TaskLog rejects;
    TaskLog repairs;
    std::vector<TaskKeys> keys;
    std::vector<KeyHash> partitions;  ///< As in `CheckingSink`.
    KeyRanges merge_ranges;

    friend void each_member(auto& visit, Result& own) {
      visit(own.survey, own.stats, own.written, own.rejects, own.repairs, own.keys, own.partitions,
            own.merge_ranges);
    }
  };

  bool writes_rows = false;
  std::vector<std::string> apart;  ///< As in `LoadPlan`.
  std::vector<std::string> purged_inputs;
  std::string erased_rows;           ///< The file of `Contract::erased_rows`, if there are any.
  std::vector<std::string> lookups;  ///< For each, the file of its packed rows.
  std::string split;
  bool is_range = false;                  ///< If so, `split` is a task of `read_in_ranges`.
  std::vector<SettledKeys> settled_keys;  ///< For each key set.

  Result run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, ReadSplit& own) {
    visit(own.writes_rows, own.apart, own.purged_inputs, own.erased_rows, own.lookups, own.split,
          own.is_range, own.settled_keys);
  }
};

}  // namespace cleave
