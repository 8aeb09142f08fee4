// Mode `merge` in three stages of a shuffle, with the steps of table/edit/merge_steps.h.
#pragma once

#include <string>
#include <vector>

#include "contract/cluster/executors.h"
#include "table/edit/merge.h"

namespace cleave {

/// Where the records of a merge are.
struct MergeSpool {
  std::string schema;
  std::string folder;

  friend void each_member(auto& visit, MergeSpool& own) { visit(own.schema, own.folder); }
};

/// First stage: sends the keys of one spooled file.
struct SendRecordKeys {
  static constexpr std::string_view kName = "send record keys";
  MergeSpool spool;
  StagedFile file;
  std::size_t number = 0;
  std::size_t receivers = 0;

  bool run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, SendRecordKeys& own) {
    visit(own.spool, own.file, own.number, own.receivers);
  }
};

/// First stage: sends the keys of some of the table's files, which are numbered from `first`.
struct SendRowKeys {
  static constexpr std::string_view kName = "send row keys";
  MergeSpool spool;
  StoredFiles files;
  std::size_t first = 0;
  KeyRanges ranges;
  std::size_t receivers = 0;

  bool run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, SendRowKeys& own) {
    visit(own.spool, own.files, own.first, own.ranges, own.receivers);
  }
};

/// First stage: sends the keys that some runs have deleted.
struct SendTombstones {
  static constexpr std::string_view kName = "send tombstones";
  MergeSpool spool;
  std::vector<std::uint64_t> runs;
  std::size_t receivers = 0;

  bool run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, SendTombstones& own) {
    visit(own.spool, own.runs, own.receivers);
  }
};

/// Second stage: compares its share of the keys, and sends each `Fate` to the task of that file.
struct MatchRecords {
  static constexpr std::string_view kName = "match records";
  std::size_t spooled_files = 0;
  std::vector<std::size_t> first_files;  ///< Of each `ListDroppedRows`.

  bool run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, MatchRecords& own) {
    visit(own.spooled_files, own.first_files);
  }
};

/// Third stage: writes the new rows and the tombstones of one spooled file.
struct WriteRecords {
  static constexpr std::string_view kName = "write records";

  struct Result {
    WrittenFiles written;
    std::string tombstones;  ///< Their file, if there are any.
    RowChanges changes;
    bool has_late_records = false;

    friend void each_member(auto& visit, Result& own) {
      visit(own.written, own.tombstones, own.changes, own.has_late_records);
    }
  };

  MergeSpool spool;
  StagedFile file;

  Result run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, WriteRecords& own) { visit(own.spool, own.file); }
};

/// Third stage: lists the rows that the files of one `SendRowKeys` lose, for `CopyFiles`.
struct ListDroppedRows {
  static constexpr std::string_view kName = "list dropped rows";

  struct Loss {
    std::size_t file = 0;
    std::string list;
    std::uint64_t rows = 0;
    bool keeps_none = false;
    std::vector<RowSpan> touched;

    friend void each_member(auto& visit, Loss& own) {
      visit(own.file, own.list, own.rows, own.keeps_none, own.touched);
    }
  };

  MergeSpool spool;
  StoredFiles files;
  std::size_t first = 0;

  std::vector<Loss> run(TaskAttempt& attempt) const;
  friend void each_member(auto& visit, ListDroppedRows& own) {
    visit(own.spool, own.files, own.first);
  }
};

/// Does what `merge_rows` does, but in tasks. The records' keys lie within `ranges`.
RowChanges merge_on_cluster(Executors& executors, StagedSink& spool, const KeyRanges& ranges,
                            Editor& editor);

}  // namespace cleave
