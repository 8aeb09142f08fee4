// Mode `merge`. The records are first spooled to disk, since the last may replace the first.
#pragma once

#include <memory>
#include <string_view>

#include "table/edit/editor.h"
#include "table/edit/key_index.h"

namespace cleave {

/// The first column of the spooled rows. It is false for a record that deletes its key.
inline constexpr std::string_view kUpsertsColumn = "_cleave_upserts";

/// How the records of a merge with this `plan` are spooled.
LoadPlan spooling_plan(const LoadPlan& plan);

/// Where the records of a merge go first. Requires `Load::open_sink`.
std::unique_ptr<StagedSink> open_spool(const Load& load);

/// Gives the load's sink the latest record of each key, unless that deletes the key or the table
/// has a later one. Drops the stored rows that those records replace.
RowChanges merge_rows(StagedSink& spool, Editor& editor, const KeyLimits& limits);

/// What the steps of merge_steps.h have found, over all records and stored rows.
struct MergeOutcome {
  RowChanges changes;
  std::uint64_t dropped_rows = 0;
  bool has_late_records = false;
  bool has_tombstones = false;
};

/// Tells the editor what a commit must know of the merge, and completes the counts.
RowChanges conclude_merge(const MergeOutcome& outcome, Editor& editor);

}  // namespace cleave
