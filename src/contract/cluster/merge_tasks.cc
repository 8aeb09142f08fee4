#include "contract/cluster/merge_tasks.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "contract/cluster/blocks.h"
#include "table/edit/merge_steps.h"

namespace cleave {
namespace {

enum class RankedBlock : char { kRecords, kStored };

// What a `MergeReader` refers to, in a task.
struct TaskMergeReader {
  TaskMergeReader(TaskAttempt& attempt, const MergeSpool& spool, const StagedFile* spooled,
                  const TableShape& shape = {})
      : files(attempt.table(), shape),
        schema(unpack_schema(spool.schema)),
        plan(storing_plan(attempt.contract)),
        reader{files, *schema, plan, spool.folder, {spooled, spooled != nullptr ? 1U : 0U}} {}

  DataFiles files;
  std::shared_ptr<arrow::Schema> schema;
  LoadPlan plan;
  MergeReader reader;
};

}  // namespace

bool SendRecordKeys::run(TaskAttempt& attempt) const {
  Outbox<RankedKey> outbox(attempt.shuffle, receivers, RankedBlock::kRecords);
  RowSet deletes(file.rows);
  TaskMergeReader(attempt, spool, &file).reader.read_records(deletes, [&](auto in_file) {
    std::vector<RankedKey> keys(in_file.begin(), in_file.end());
    for (RankedKey& key : keys) key.row = RowId::of(number, key.row);
    outbox.add_by_key(keys);
  });
  outbox.flush();
  return true;
}

bool SendRowKeys::run(TaskAttempt& attempt) const {
  Outbox<RankedKey> outbox(attempt.shuffle, receivers, RankedBlock::kStored);
  TaskMergeReader(attempt, spool, nullptr, files.shape)
      .reader.read_stored(
          files.pointers(), first, ranges, [](std::size_t /*file*/, std::uint64_t /*rows*/) {},
          [&](auto keys) { outbox.add_by_key(keys); });
  outbox.flush();
  return true;
}

bool SendTombstones::run(TaskAttempt& attempt) const {
  Outbox<RankedKey> outbox(attempt.shuffle, receivers, RankedBlock::kStored);
  TaskMergeReader(attempt, spool, nullptr).reader.read_deleted(runs, [&](auto keys) {
    outbox.add_by_key(keys);
  });
  outbox.flush();
  return true;
}

bool MatchRecords::run(TaskAttempt& attempt) const {
  std::deque<Outbox<std::uint64_t>> outboxes;  // One for each fate, in their order.
  for (const Fate fate : {Fate::kSuperseded, Fate::kLate, Fate::kMatched, Fate::kDropped})
    outboxes.emplace_back(attempt.shuffle, spooled_files + first_files.size(), fate);
  MergeMatcher matcher(attempt.key_limits(), [&](Fate fate, std::uint64_t id) {
    std::size_t task = RowId::file(id);
    if (fate == Fate::kDropped)
      task =
          spooled_files + (std::ranges::upper_bound(first_files, task) - first_files.begin()) - 1;
    outboxes[static_cast<std::size_t>(fate)].add(task, id);
  });
  receive_entries<RankedKey>(attempt.shuffle, RankedBlock::kRecords,
                             [&](const auto& keys) { matcher.add_records(keys); });
  receive_entries<RankedKey>(attempt.shuffle, RankedBlock::kStored,
                             [&](const auto& keys) { matcher.match(keys); });
  matcher.finish();
  for (auto& outbox : outboxes) outbox.flush();
  return true;
}

WriteRecords::Result WriteRecords::run(TaskAttempt& attempt) const {
  RecordFates fates(file.rows);
  attempt.shuffle.receive([&](std::string_view block) {
    for (const std::uint64_t id : entries_in<std::uint64_t>(block))
      fates.note(static_cast<Fate>(block.back()), RowId::row(id));
  });
  const TaskMergeReader own(attempt, spool, &file);
  if (attempt.contract.delete_when) own.reader.read_records(fates.deletes, [](auto /*keys*/) {});

  Result result{.changes = fates.changes(), .has_late_records = fates.late.count() > 0};
  if (const RowSet tombstones = fates.tombstones(); tombstones.count() > 0) {
    const std::string path = fmt::format("{}/{}", attempt.folder(), kTombstonesFile);
    own.reader.write_tombstones(tombstones, path);
    result.tombstones = attempt.share(path);
  }
  const auto sink = attempt.open_sink(own.plan);
  own.reader.write_rows(fates.left_out(), *sink);
  sink->finish();
  result.written = attempt.share(sink->files());
  return result;
}

std::vector<ListDroppedRows::Loss> ListDroppedRows::run(TaskAttempt& attempt) const {
  const TaskMergeReader own(attempt, spool, nullptr, files.shape);
  const auto key = select_columns(*own.schema, own.plan.merge.key);
  const auto file_at = [&](std::size_t number) -> const DataFile& {
    return files.files.at(number - first).file;
  };
  std::map<std::size_t, RowSet> dropped;
  receive_entries<std::uint64_t>(attempt.shuffle, Fate::kDropped, [&](const auto& ids) {
    for (const std::uint64_t id : ids) {
      const auto [rows, is_new] = dropped.try_emplace(RowId::file(id));
      if (is_new) rows->second.grow(own.files.open(file_at(rows->first), key)->row_count());
      rows->second.add(RowId::row(id));
    }
  });
  std::vector<Loss> losses;
  for (const auto& [number, rows] : dropped) {
    const bool keeps_none = rows.count() == rows.size();
    losses.push_back(
        {number,
         keeps_none ? "" : attempt.share_bytes(fmt::format("dropped-{}", number), pack(rows)),
         rows.count(), keeps_none, spans_with(file_at(number), rows)});
  }
  return losses;
}

RowChanges merge_on_cluster(Executors& executors, StagedSink& spool, const KeyRanges& ranges,
                            Editor& editor) {
  constexpr std::size_t kRunsPerTask = 64;
  if (spool.files().empty()) return merge_rows(spool, editor, {});
  spool.finish();
  Load& load = editor.load();
  executors.open_folder(&load.sink());
  const TableState& state = load.state();
  const std::vector<StagedFile>& spooled = spool.files();
  const std::vector<const DataFile*> stored = files_with_rows(state);
  const std::vector<ItemRange> groups = executors.share_out(stored);
  std::uint64_t keys = estimated_rows(stored);
  for (const StagedFile& file : spooled) keys += file.rows;
  const std::size_t receivers = executors.comparing_tasks(keys, spooled.size() + groups.size());

  const MergeSpool where{pack_schema(spool.schema()), spool.folder()};
  TaskList senders;
  TaskList writers;
  MatchRecords match{spooled.size()};
  for (std::size_t at = 0; at < spooled.size(); ++at) {
    senders.push_back(executors.task(SendRecordKeys{where, spooled[at], at, receivers}));
    writers.push_back(executors.task(WriteRecords{where, spooled[at]}));
  }
  for (const ItemRange& group : groups) {
    const StoredFiles files(state.shape, group.of(stored));
    senders.push_back(executors.task(SendRowKeys{where, files, group.first, ranges, receivers}));
    writers.push_back(executors.task(ListDroppedRows{where, files, group.first}));
    match.first_files.push_back(group.first);
  }
  const std::vector<std::uint64_t>& runs = state.tombstone_runs;
  for (std::size_t at = 0; !load.plan().merge.latest_by.empty() && at < runs.size();
       at += kRunsPerTask) {
    const auto some = ItemRange{at, std::min(kRunsPerTask, runs.size() - at)}.of(runs);
    senders.push_back(executors.task(SendTombstones{where, {some.begin(), some.end()}, receivers}));
  }
  const TaskList results =
      executors.shuffle({senders, TaskList(receivers, executors.task(match)), writers}).back();

  load.sink().start(MergeReader{editor.files(), spool.schema(), load.plan()}.row_columns());
  MergeOutcome outcome;
  std::vector<FileToJoin> tombstones;
  for (std::size_t at = 0; at < spooled.size(); ++at) {
    const auto result = unpack<WriteRecords::Result>(results[at]);
    load.sink().adopt(result.written.folder, result.written.files);
    tombstones.push_back({result.tombstones});
    outcome.changes += result.changes;
    outcome.has_late_records |= result.has_late_records;
  }
  for (const std::string& result : std::span(results).subspan(spooled.size())) {
    for (const auto& loss : unpack<std::vector<ListDroppedRows::Loss>>(result)) {
      outcome.dropped_rows += loss.rows;
      editor.drop_listed_rows(*stored[loss.file], loss.list, loss.keeps_none, loss.touched);
    }
  }
  const std::string joined = executors.join_files(std::move(tombstones));
  outcome.has_tombstones = !joined.empty();
  if (outcome.has_tombstones) load.adopt_run_file(kTombstonesFile, executors.folder(), joined);
  return conclude_merge(outcome, editor);
}

}  // namespace cleave
