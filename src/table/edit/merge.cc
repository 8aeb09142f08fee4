#include "table/edit/merge.h"

#include <fmt/format.h>

#include "table/edit/merge_steps.h"

namespace cleave {

LoadPlan spooling_plan(const LoadPlan& plan) {
  LoadPlan spooling{.mode = LoadMode::kOverwrite};
  spooling.options.to = "parquet";
  spooling.options.threads = plan.options.threads;
  spooling.options.memory = plan.options.memory;
  spooling.options.provenance = plan.options.provenance;
  return spooling;
}

std::unique_ptr<StagedSink> open_spool(const Load& load) {
  const std::string folder = load.sink().folder() + "/spool";
  load.table().storage().local_files().make_folder(folder);
  return staged_sink({.folder = folder,
                      .plan = spooling_plan(load.plan()),
                      .state = &load.state(),
                      .stem = [](std::size_t group) { return fmt::format("{:010}", group); },
                      .control = load.table().storage().control()});
}

RowChanges merge_rows(StagedSink& spool, Editor& editor, const KeyLimits& limits) {
  spool.finish();
  Load& load = editor.load();
  const MergeReader reader{editor.files(), spool.schema(), load.plan(), spool.folder(),
                           spool.files()};
  std::uint64_t records = 0;
  for (const StagedFile& file : spool.files()) records += file.rows;
  const std::vector<const DataFile*> stored = files_with_rows(load.state());

  RecordFates fates(records);
  std::vector<RowSet> dropped(stored.size());
  MergeMatcher matcher(limits, [&](Fate fate, std::uint64_t row) {
    fate == Fate::kDropped ? dropped[RowId::file(row)].add(RowId::row(row)) : fates.note(fate, row);
  });
  matcher.reserve(records);
  const KeyRanges ranges =
      reader.read_records(fates.deletes, std::bind_front(&MergeMatcher::add_records, &matcher));
  const TakeRankedKeys match = std::bind_front(&MergeMatcher::match, &matcher);
  if (records > 0) {
    const auto open = [&](std::size_t at, std::uint64_t rows) { dropped[at] = RowSet(rows); };
    reader.read_stored(stored, 0, ranges, open, match);
  }
  reader.read_deleted(load.state().tombstone_runs, match);
  matcher.finish();

  const RowSet tombstones = fates.tombstones();
  MergeOutcome outcome{.changes = fates.changes(),
                       .has_late_records = fates.late.count() > 0,
                       .has_tombstones = tombstones.count() > 0};
  if (outcome.has_tombstones) reader.write_tombstones(tombstones, load.work_path(kTombstonesFile));
  reader.write_rows(fates.left_out(), load.sink());
  for (std::size_t at = 0; at < stored.size(); ++at) {
    outcome.dropped_rows += dropped[at].count();
    editor.drop_rows(*stored[at], std::move(dropped[at]));
  }
  return conclude_merge(outcome, editor);
}

RowChanges conclude_merge(const MergeOutcome& outcome, Editor& editor) {
  editor.edits.operation = Operation::kMerge;
  editor.edits.merge_key = editor.load().plan().merge.key;
  editor.edits.latest_by = editor.load().plan().merge.latest_by;
  editor.edits.has_read_rows = true;
  editor.edits.has_tombstones = outcome.has_tombstones;
  editor.edits.relies_on_rows = outcome.has_late_records;
  RowChanges changes = outcome.changes;
  changes.deleted = outcome.dropped_rows - changes.updated;
  return changes;
}

}  // namespace cleave
