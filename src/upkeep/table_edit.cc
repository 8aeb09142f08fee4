#include "upkeep/table_edit.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "table/hive/update.h"

namespace cleave {
namespace {

std::unique_ptr<Load> begin_edit(Table& table) {
  auto load = table.begin();
  if (!load->state().shape.columns.empty()) return load;
  throw Error(ErrorKind::kUsage,
              fmt::format("nothing is published in '{}'", visible(table.path())));
}

}  // namespace

TableEdit::TableEdit(Table& table, Operation operation, const Options& options)
    : table_(table), load_(begin_edit(table)), editor(*load_) {
  LoadPlan plan;
  plan.options.to = state().shape.format;
  plan.options.partition_by = state().shape.partition_by;
  plan.options.provenance = true;  // If the table has those columns, they stay.
  plan.options.compression = state().style.compression;
  plan.options.old_readers =
      state().style.old_readers || (table.is_adopted() && state().version == 0);
  plan.options.keeps_wall_clocks = state().style.keeps_wall_clocks;
  plan.options.threads = options.threads;
  plan.options.memory = options.memory;
  load_->open_sink(plan).start(state().shape.schema());
  editor.edits.operation = operation;
  record.table = table.path();
  const std::vector<RunRecord> last = table.last_runs(1, Detail::kWithoutInputs);
  if (!last.empty()) record.source_id = last[0].source_id;
}

RunRecord TableEdit::commit() {
  editor.copy_stored_rows(record);
  editor.commit(record, {});
  table_.place_files();
  HiveTable hive{
      .folder = table_.path(), .shape = load_->sink().shape(), .version = record.version};
  update_hive(table_, hive, record.notes);
  return record;
}

RunRecord TableEdit::give_up(RunStatus status) {
  record.status = status;
  record.version = state().version;
  record.stop_clock();
  return record;
}

RunRecord with_retries(const std::function<RunRecord()>& attempt) {
  for (int made = 1;; ++made) {
    try {
      return attempt();
    } catch (const CommitConflict&) {
      if (made == CommitConflict::kMostAttempts) throw;
    }
  }
}

}  // namespace cleave
