#include "table/log/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/strings.h"
#include "table/delta/checkpoint.h"
#include "table/delta/protocol.h"
#include "table/folder/history.h"
#include "table/model/upkeep.h"
#include "write/table_folder.h"

namespace cleave::delta {
namespace {

constexpr int kMostAttempts = 50;

std::string action_line(const char* kind, const Json& body) { return dump({{kind, body}}) + '\n'; }

Json commit_info(std::string_view operation, const Json& parameters) {
  return {{"timestamp", now_in_milliseconds()},
          {"operation", operation},
          {"operationParameters", parameters},
          {"engineInfo", "cleave/" CLEAVE_VERSION}};
}

Json run_info(const Snapshot& snapshot, const Entry& entry, const RunRecord& record) {
  const bool appends = record.mode == LoadMode::kAppend;
  const bool restores = entry.change.kind == Change::Kind::kRollback;
  Json info = restores ? commit_info("RESTORE", {{"version", fmt::to_string(record.version)}})
                       : commit_info("WRITE", {{"mode", appends ? "Append" : "Overwrite"}});
  info["readVersion"] = snapshot.version.value_or(0);
  info["isBlindAppend"] = appends && !restores && entry.removes.empty();
  // Every reader sees the log and nothing cleans it, so no text from the data may enter it.
  RunRecord shown = without_values(record);
  shown.notes.clear();
  info["cleave"] = shown;
  return info;
}

std::string commit_text(const Snapshot& snapshot, const Entry& entry, const Json& info) {
  const std::int64_t now = info.at("timestamp");
  std::string text = action_line("commitInfo", info);
  const Json protocol = protocol_for(entry.metadata, snapshot.protocol);
  if (protocol != snapshot.protocol) text += action_line("protocol", protocol);
  if (entry.metadata != snapshot.metadata) text += action_line("metaData", entry.metadata);
  text +=
      action_line("txn", {{"appId", kApplication}, {"version", entry.run}, {"lastUpdated", now}});
  for (const auto& [path, add] : entry.removes) {
    text += action_line("remove", {{"path", add.at("path")},
                                   {"deletionTimestamp", now},
                                   {"dataChange", true},
                                   {"extendedFileMetadata", true},
                                   {"partitionValues", add.at("partitionValues")},
                                   {"size", add.at("size")}});
  }
  for (const auto& [path, add] : entry.adds) text += action_line("add", add);
  return text;
}

}  // namespace

std::int64_t now_in_milliseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

Writer::Writer(const Access& access) : access_(access) {
  const auto is_new = [&] { return !access.views.current()->snapshot().version; };
  const auto is_content = [](const std::string& name) {
    return name != kOwnFolder && name != kDeltaLogFolder;
  };
  const auto unlocked = access.views.current();
  // Asked again, since a first run elsewhere makes the log before any data.
  if (!unlocked->snapshot().version && std::ranges::any_of(access.store.list("", ""), is_content) &&
      is_new()) {
    if (unlocked->snapshot().layout != Layout::kDelta) refuse_foreign_folder(access.store.root());
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' holds files but is not a Delta table, so it is left alone; name "
                            "a new or empty folder",
                            visible(access.store.root())),
                {.file = access.store.root()});
  }
  require_writable(unlocked->snapshot(), access.store.root());
  workplace_ = access.store.open_workplace();
  first_ = access.views.current();
}

void Writer::create(const Json& metadata) {
  if (first_->snapshot().version) return;
  if (access_.views.current()->snapshot().version) return;
  access_.store.put_if_absent(
      first_->snapshot().commit_path(0),
      action_line("commitInfo", commit_info("CREATE TABLE", Json::object())) +
          action_line("protocol", protocol_for(metadata, Json::object())) +
          action_line("metaData", metadata));
}

void Writer::try_in_turn(const std::function<bool(const View&, Entry&)>& attempt) {
  for (int made = 0; made < kMostAttempts; ++made) {
    const auto view = access_.views.current();
    const Snapshot& snapshot = view->snapshot();
    require_writable(snapshot, access_.store.root());
    Entry entry{.run = view->next_run(),
                .parent = view->head(),
                .table_id = snapshot.metadata.value("id", ""),
                .metadata_before = snapshot.metadata,
                .metadata = snapshot.metadata};
    if (attempt(*view, entry)) return;
  }
  throw Error(ErrorKind::kIo,
              fmt::format("other writers got their commits into '{}' first {} times, so nothing "
                          "was published; run again",
                          visible(access_.store.root()), kMostAttempts));
}

void Writer::commit(const Plan& plan, RunRecord& record, const RenderReport& render,
                    std::function<void()> place_data) {
  try_in_turn([&](const View& view, Entry& entry) {
    if (!view.snapshot().version || view.last_change() != first_->last_change()) {
      throw CommitConflict(
          fmt::format("'{}' was deleted, or changed by another run, during this one, "
                      "which published nothing; run again",
                      visible(access_.store.root())));
    }
    RunRecord planned = record;
    plan(view, entry, planned);
    refuse_condemned(view, entry);
    entry.change.run_id = planned.id;
    if (!store_run(entry, planned, render)) return false;
    if (place_data) std::exchange(place_data, {})();
    if (access_.control != nullptr) access_.control->throw_if_cancelled();
    const Json info = run_info(view.snapshot(), entry, planned);
    if (!put_commit(view.snapshot(), entry, info, planned.notes)) return false;
    record = std::move(planned);
    checkpoint_if_due(view, entry.change, record.notes);
    return true;
  });
}

// Without a lock, the files of a run under way look like those of a killed one. So a vacuum first
// commits its list: a run that commits earlier makes it choose again, and a later one finds it.
std::set<std::string> Writer::condemn(
    const std::function<std::set<std::string>(const View&)>& choose) {
  if (access_.store.is_local()) return choose(*first_);
  std::set<std::string> chosen;
  try_in_turn([&](const View& view, Entry& entry) {
    entry.condemned = chosen = choose(view);
    entry.change = {.run_id = RunRecord::start().id, .version = view.version()};
    Json info = commit_info("VACUUM START", Json::object());
    info["txnId"] = entry.change.run_id;
    std::vector<std::string> notes;
    return chosen.empty() ||
           (access_.store.put_if_absent(run_path(entry.run, kChangeFile), entry.json()) &&
            put_commit(view.snapshot(), entry, info, notes));
  });
  return chosen;
}

void Writer::refuse_condemned(const View& view, const Entry& entry) const {
  const bool has_new_files = entry.change.kind == Change::Kind::kLoad;
  for (const Step& step : view.steps()) {
    if (step.kind != Change::Kind::kNone || (has_new_files && step.run <= first_->head())) continue;
    for (const std::string& path : view.entry(step.run).condemned) {
      if (!entry.adds.contains(path)) continue;
      const std::string said =
          fmt::format("'{}' was vacuumed, so nothing was changed", visible(path));
      if (has_new_files) throw CommitConflict(said + "; run again");
      throw Error(ErrorKind::kIo, said);
    }
  }
}

void Writer::checkpoint_if_due(const View& before, const Change& change,
                               std::vector<std::string>& notes) {
  const Snapshot& old = before.snapshot();
  const std::uint64_t interval = checkpoint_interval(old);
  const bool is_log_long = old.version.value_or(0) + 1 - old.checkpoint >= interval;
  const bool are_runs_many = before.steps_since_checkpoint() + 1 >= interval || is_large(change);
  if (!is_log_long && !are_runs_many) return;
  try {
    const auto now = access_.views.current();
    require_writable(now->snapshot(), access_.store.root());
    if (is_log_long) write_checkpoint(now->snapshot(), access_.store);
    if (are_runs_many) access_.store.put(own_path(kCheckpointFile), now->pack_checkpoint());
  } catch (const std::exception& fault) {
    notes.push_back(fmt::format("the run took effect, but wrote no checkpoint: {}", fault.what()));
  }
}

void Writer::keep(RunRecord& record, const RenderReport& render) {
  Entry entry{.change = {.run_id = record.id, .version = record.version}};
  RunRecord kept = record;
  do {
    entry.run = std::max(access_.views.current()->next_run(), entry.run + 1);
  } while (!store_run(entry, kept, render));
  record = std::move(kept);
}

// The entry claims the run's number, and the record shows that the rest is there.
bool Writer::store_run(const Entry& entry, RunRecord& record, const RenderReport& render) {
  Storage& store = access_.store;
  if (!store.put_if_absent(run_path(entry.run, kChangeFile), entry.json())) return false;
  record.run = entry.run;
  record.version = entry.change.version;
  record.table = store.root();
  record.report = render ? store.at(run_path(entry.run, kReportFile)) : "";
  record.stop_clock();
  std::vector<std::string> staged;
  std::vector<Upload> logs;
  for (const std::string_view log : {kRejectsFile, kRepairsFile}) {
    const std::string source = fmt::format("{}/{}", workplace_->folder(), log);
    if (path_exists(source))
      logs.push_back({staged.emplace_back(source), run_path(entry.run, log)});
  }
  workplace_->files().sync(staged);
  store.put_files(logs);
  if (render) store.put_if_absent(run_path(entry.run, kReportFile), render(record));
  return store.put_if_absent(run_path(entry.run, kRecordFile), json_text(record));
}

bool Writer::put_commit(const Snapshot& snapshot, const Entry& entry, const Json& info,
                        std::vector<std::string>& notes) {
  Storage& store = access_.store;
  const std::string path = snapshot.commit_path(snapshot.version.value_or(0) + 1);
  const std::string text = commit_text(snapshot, entry, info);
  // A number is also free once another writer has cleared its commit away behind a checkpoint.
  if (is_stale(snapshot, store)) return false;
  bool is_made = false;
  try {
    is_made = store.put_if_absent(path, text) || store.get(path) == text;
    if (!is_made) return false;
    store.put_if_absent(run_path(entry.run, kCommittedFile), "");
  } catch (const Error& fault) {
    if (!is_made && store.get(path) != text) throw;
    notes.push_back(fmt::format(
        "the run took effect, {}: {}",
        store.is_local() ? "but a power failure may undo it" : "in spite of this", fault.what()));
  }
  return true;
}

}  // namespace cleave::delta
