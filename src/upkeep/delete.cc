// `delete_rows` of upkeep.h.
#include <fmt/format.h>

#include "core/strings.h"
#include "table/hive/update.h"
#include "upkeep/condition.h"
#include "upkeep/purge.h"
#include "upkeep/upkeep.h"

namespace cleave {
namespace {

RunRecord attempt_deletion(Table& table, const Deletion& deletion, const Options& options) {
  TableEdit edit(table, deletion.purges ? Operation::kPurge : Operation::kDelete, options);
  const Condition condition(deletion.where, edit.state().shape, options, table.storage().control());
  const std::vector<const DataFile*> files = files_with_rows(edit.state());
  std::vector<RowSet> found = condition.find(edit.editor.files(), files);
  std::uint64_t& count = edit.record.rows.deleted;
  for (const RowSet& rows : found) count += rows.count();
  if (deletion.dry_run) {
    edit.record.reason = fmt::format("would delete {}", counted(count, "row"));
    return edit.give_up(RunStatus::kDryRun);
  }
  if (count == 0 && !deletion.purges) {
    edit.record.reason = "no row meets the condition";
    return edit.give_up(RunStatus::kNothingNew);
  }
  if (deletion.purges) erase_traces(edit, condition, sought_values(deletion.where), files, found);
  for (std::size_t at = 0; at < files.size(); ++at)
    edit.editor.drop_rows(*files[at], std::move(found[at]));
  edit.editor.edits.has_read_rows = true;
  return edit.commit();
}

}  // namespace

RunRecord delete_rows(Table& table, const Deletion& deletion, const Options& options) {
  const auto unfinished = [](const Error& error) {
    return Error(error.kind(), fmt::format("the rows are deleted, but old versions may still hold "
                                           "them, so purge them again: {}",
                                           error.what()));
  };
  RunRecord record;
  try {
    record = with_retries([&] { return attempt_deletion(table, deletion, options); });
  } catch (const CatalogOutdated& error) {
    throw deletion.purges ? unfinished(error) : Error(error);
  }
  if (record.status != RunStatus::kDeleted || !deletion.purges) return record;
  VacuumResult freed;
  try {
    freed = table.vacuum({.keep = 0, .erases_past = true});
  } catch (const Error& error) {
    throw unfinished(error);
  }
  record.notes.push_back(
      fmt::format("deleted {} of old versions, so no earlier version can be restored",
                  counted(freed.files, "file")));
  record.notes.insert(record.notes.end(), freed.notes.begin(), freed.notes.end());
  record.notes.emplace_back(
      "a purge cannot reach the inbox or topic and its archives, backups and other copies of the "
      "table, or rejects, reports and alerts that were written or sent elsewhere. The history "
      "keeps the names of input files and of partitions");
  if (table.is_adopted())
    record.notes.emplace_back("nor does it search the folders of partitions that were dropped");
  if (!table.storage().is_local())
    record.notes.emplace_back("the store may keep deleted files, as versions, snapshots or trash");
  return record;
}

}  // namespace cleave
