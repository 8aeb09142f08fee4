// Finds the repeats of one key set of `deduplicate` or `unique`, in three stages of a shuffle.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "contract/cluster/executors.h"
#include "contract/cluster/read_task.h"
#include "contract/rows/table_keys.h"

namespace cleave {

/// First stage: sends the keys that one `ReadSplit` has written.
struct SendReadKeys {
  static constexpr std::string_view kName = "send read keys";
  std::string path;
  std::size_t split = 0;
  std::size_t receivers = 0;

  bool run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, SendReadKeys& own) {
    visit(own.path, own.split, own.receivers);
  }
};

/// First stage: takes a `StoredKeySearch` through some files, and sends their keys.
struct SendTableKeys {
  static constexpr std::string_view kName = "send table keys";
  StoredFiles files;
  std::string columns;
  std::vector<std::string> key;
  std::vector<KeyHash> overwritten;
  KeyRanges ranges;
  std::uint64_t last_reliant_run = 0;
  std::size_t receivers = 0;

  KeyFindings run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, SendTableKeys& own) {
    visit(own.files, own.columns, own.key, own.overwritten, own.ranges, own.last_reliant_run,
          own.receivers);
  }
};

/// Second stage: compares its share of the keys, and sends each row that repeats to its split.
struct FindRepeats {
  static constexpr std::string_view kName = "find repeats";
  std::size_t splits = 0;

  KeyFindings run(TaskAttempt& attempt) const;
};

/// Third stage: lists the repeats of one split in a file, for `SettledKeys`.
struct ListRepeats {
  static constexpr std::string_view kName = "list repeats";

  struct Result {
    std::string path;
    std::uint64_t count = 0;

    friend void each_member(auto& visit, Result& own) { visit(own.path, own.count); }
  };

  std::uint64_t rows = 0;

  Result run(TaskAttempt& attempt) const;
};

struct FoundRepeats {
  KeyFindings findings;
  std::vector<ListRepeats::Result> splits;
};

/// `read` has the keys of each split. `search` may be null.
FoundRepeats find_repeats(Executors& executors, std::span<const TaskKeys> read,
                          const StoredKeySearch* search, const TableState& state);

}  // namespace cleave
