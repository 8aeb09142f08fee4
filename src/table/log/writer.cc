#include "table/log/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/strings.h"

namespace cleave::commit_log {

Writer::Writer(const Log& log)
    : log_(log), storage_(log.format().storage), files_(log.format().run_files) {
  const auto unlocked = log.view();
  if (!unlocked->snapshot().version) {
    std::vector<std::string> names = storage_.list("", "");
    std::erase(names, kOwnFolder);
    // The files may be those of a first run in another process. That makes the log before any data,
    // so look at the log again.
    if (!names.empty() && !log.view()->snapshot().version)
      log.format().require_unused_folder(names);
  }
  unlocked->snapshot().require_writable();
  work_folder_ = storage_.open_work_folder();
  // Without a lock, another run may commit meanwhile, and die before it has placed its files.
  do {
    log.format().before_writing(log);
    first_ = log.view();
  } while (!log.format().is_placed(*first_));
}

void Writer::create(const Json& metadata) {
  if (first_->snapshot().version || log_.view()->snapshot().version) return;
  const auto [path, text] = first_->snapshot().first_commit(metadata);
  storage_.put_if_absent(path, text);
}

void Writer::retry_on_conflict(const std::function<bool(const View&, RunEntry&)>& attempt) {
  constexpr int kMostAttempts = 50;
  for (int made = 0; made < kMostAttempts; ++made) {
    const auto view = log_.view();
    const Snapshot& snapshot = view->snapshot();
    snapshot.require_writable();
    RunEntry entry{.run = view->next_run(),
                   .parent = view->head(),
                   .table_id = snapshot.table_id(),
                   .metadata_before = snapshot.metadata,
                   .metadata = snapshot.metadata};
    if (attempt(*view, entry)) return;
  }
  throw Error(ErrorKind::kIo,
              fmt::format("other writers got their commits into '{}' first {} times, so nothing "
                          "was published; run again",
                          visible(storage_.root()), kMostAttempts));
}

void Writer::commit(const Plan& plan, RunRecord& record, const RenderReport& render,
                    std::function<void()> place_data) {
  retry_on_conflict([&](const View& view, RunEntry& entry) {
    if (!view.snapshot().version || view.last_change() != first_->last_change()) {
      throw CommitConflict(
          fmt::format("'{}' was deleted, or changed by another run, during this one, "
                      "which published nothing; run again",
                      visible(storage_.root())));
    }
    RunRecord planned = record;
    plan(view, entry, planned);
    refuse_vacuumed_files(view, entry);
    if (!log_.format().have_same_columns(entry.metadata, entry.metadata_before)) {
      for (const auto& [path, add] : view.snapshot().files) {
        if (!entry.removes.contains(path)) entry.kept.insert(path);
      }
    }
    entry.change.run_id = planned.id;
    if (!store_run(entry, planned, render)) return false;
    if (place_data) std::exchange(place_data, {})();
    storage_.throw_if_cancelled();
    if (!put_commit(view.snapshot(), entry, &planned)) return false;
    record = std::move(planned);
    checkpoint_if_due(view, entry.change, record.notes);
    return true;
  });
}

// Without a lock, the files of a run under way look like those of a killed one. So a vacuum commits
// its list before it deletes. If that run commits first, the vacuum chooses again. If it commits
// later, it finds its files in the list and gives up.
std::set<std::string> Writer::reserve_for_deletion(
    const std::function<std::set<std::string>(const View&)>& choose) {
  if (storage_.is_local()) return choose(*first_);
  std::set<std::string> chosen;
  retry_on_conflict([&](const View& view, RunEntry& entry) {
    entry.to_delete = chosen = choose(view);
    entry.change = {.run_id = random_uuid(), .version = view.version()};
    return chosen.empty() || (claim_run(entry) && put_commit(view.snapshot(), entry, nullptr));
  });
  return chosen;
}

void Writer::refuse_vacuumed_files(const View& view, const RunEntry& entry) const {
  const bool has_new_files = entry.change.kind == Change::Kind::kLoad;
  for (const CommittedRun& done : view.committed()) {
    if (done.kind != Change::Kind::kNone || (has_new_files && done.run <= first_->head())) continue;
    for (const std::string& path : view.entry(done.run).to_delete) {
      if (!entry.adds.contains(path)) continue;
      const std::string message =
          fmt::format("'{}' was vacuumed, so nothing was changed", visible(path));
      if (has_new_files) throw CommitConflict(message + "; run again");
      throw Error(ErrorKind::kIo, message);
    }
  }
}

// There are two checkpoints: the format's, of its log, and cleave's own, of the runs' entries.
void Writer::checkpoint_if_due(const View& before, const Change& change,
                               std::vector<std::string>& notes) {
  const Snapshot& old = before.snapshot();
  const std::uint64_t interval = old.checkpoint_interval();
  const bool is_log_due = old.version.value_or(0) + 1 - old.checkpoint >= interval;
  const bool is_own_due = before.runs_since_checkpoint() + 1 >= interval ||
                          change.inputs.size() >= kInputsForCheckpoint;
  if (!is_log_due && !is_own_due) return;
  try {
    const auto now = log_.view();
    now->snapshot().require_writable();
    if (is_log_due) now->snapshot().write_checkpoint();
    if (is_own_due) storage_.put(files_.at(kCheckpointFile), now->pack_checkpoint());
  } catch (const std::exception& fault) {
    notes.push_back(fmt::format("the run took effect, but wrote no checkpoint: {}", fault.what()));
  }
}

void Writer::keep(RunRecord& record, const RenderReport& render) {
  RunEntry entry{.change = {.run_id = record.id, .version = record.version}};
  do {
    entry.run = std::max(log_.view()->next_run(), entry.run + 1);
  } while (!store_run(entry, record, render));
}

// False if another run has taken the number.
bool Writer::claim_run(const RunEntry& entry) {
  return storage_.put_if_absent(files_.run_file(entry.run, kChangeFile), entry_text(entry));
}

// The record is stored last, so a run that has one has all its files.
bool Writer::store_run(const RunEntry& entry, RunRecord& record, const RenderReport& render) {
  if (!claim_run(entry)) return false;
  record.run = entry.run;
  record.version = entry.change.version;
  record.table = storage_.root();
  record.report = render ? storage_.at(files_.run_file(entry.run, kReportFile)) : "";
  record.stop_clock();
  std::vector<std::string> staged;
  std::vector<Upload> logs;
  for (const std::string_view log :
       {kRejectsFile, kRepairsFile, kTombstonesFile, kErasedRowsFile}) {
    const std::string source = fmt::format("{}/{}", work_folder_->path(), log);
    const std::string path = files_.run_file(entry.run, log);
    if (uploaded_files != nullptr && uploaded_files->contains(log)) {
      // The file moves, so a further attempt must take it from its new place.
      logs.push_back({std::exchange(uploaded_files->find(log)->second, path), path, true});
    } else if (path_exists(source)) {
      logs.push_back({staged.emplace_back(source), path});
    }
  }
  storage_.local_files().sync(staged);
  storage_.put_files(logs);
  if (render) storage_.put_if_absent(files_.run_file(entry.run, kReportFile), render(record));
  return storage_.put_if_absent(files_.run_file(entry.run, kRecordFile), json_text(record));
}

// False if another writer has committed first.
bool Writer::put_commit(const Snapshot& snapshot, const RunEntry& entry, RunRecord* record) {
  const auto [path, text] = snapshot.next_commit(entry, record);
  // A free number does not prove that the snapshot is current: another writer may have made that
  // commit, and deleted it after a checkpoint.
  if (snapshot.is_stale()) return false;
  bool is_made = false;
  try {
    is_made = storage_.put_if_absent(path, text) || storage_.get(path) == text;
    if (!is_made) return false;
    storage_.put_if_absent(files_.run_file(entry.run, kCommittedFile), "");
  } catch (const Error& fault) {
    if (!is_made && storage_.get(path) != text) throw;
    if (record == nullptr) return true;
    record->notes.push_back(
        fmt::format("the run took effect, {}: {}",
                    storage_.is_local() ? "but a power failure may undo it" : "in spite of this",
                    fault.what()));
  }
  return true;
}

}  // namespace cleave::commit_log
