#include "table/delta/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/strings.h"
#include "table/delta/protocol.h"
#include "table/history.h"
#include "table/upkeep.h"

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

std::string commit_text(const Snapshot& snapshot, const Entry& entry, const RunRecord& record) {
  const bool appends = record.mode == LoadMode::kAppend;
  const bool restores = entry.change.kind == Change::Kind::kRollback;
  Json info = restores ? commit_info("RESTORE", {{"version", fmt::to_string(record.version)}})
                       : commit_info("WRITE", {{"mode", appends ? "Append" : "Overwrite"}});
  info["readVersion"] = snapshot.version.value_or(0);
  info["isBlindAppend"] = appends && !restores && entry.removes.empty();
  info["cleave"] = record;
  const std::int64_t now = info["timestamp"];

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

std::string Access::at(std::string_view path) const {
  return fmt::format("{}/{}", store.root(), path);
}

Writer::Writer(const Access& access)
    : access_(access), staging_(access.at(kOwnFolder) + "/staging") {
  // In this order, since a first run elsewhere makes the log before any data.
  const bool has_content = std::ranges::any_of(access.store.list(""), [](const std::string& name) {
    return name != kOwnFolder && name != kLogFolder;
  });
  const auto unlocked = access.views.current();
  if (has_content && !unlocked->snapshot().version) {
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' holds files but is not a Delta table, so it is left alone; name "
                            "a new or empty folder",
                            visible(access.store.root())),
                {.file = access.store.root()});
  }
  require_writable(unlocked->snapshot(), access.store.root());
  access.files.make_folder(access.at(kOwnFolder));
  lock_ = wait_for_lock(access.at(kOwnFolder) + "/lock", access.control);
  first_ = access.views.current();
  access.files.remove(staging_);
  access.files.make_folder(staging_);
}

Writer::~Writer() {
  try {
    access_.files.remove(staging_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run clears up
  }
}

void Writer::create(const Json& metadata) {
  if (access_.views.current()->snapshot().version) return;
  access_.store.put_if_absent(
      commit_path(0), action_line("commitInfo", commit_info("CREATE TABLE", Json::object())) +
                          action_line("protocol", protocol_for(metadata, Json::object())) +
                          action_line("metaData", metadata));
}

void Writer::commit(const Plan& plan, RunRecord& record, const RenderReport& render,
                    std::function<void()> place_data) {
  const std::string& table = access_.store.root();
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const auto view = access_.views.current();
    const Snapshot& snapshot = view->snapshot();
    require_writable(snapshot, table);
    if (!snapshot.version || view->head() != first_->head()) {
      throw Error(ErrorKind::kIo,
                  fmt::format("'{}' was deleted, or loaded from elsewhere, during this run, which "
                              "published nothing; run again",
                              visible(table)));
    }
    Entry entry{.run = view->next_run(),
                .parent = view->head(),
                .table_id = snapshot.metadata.value("id", ""),
                .metadata_before = snapshot.metadata,
                .metadata = snapshot.metadata};
    RunRecord planned = record;
    plan(*view, entry, planned);
    entry.change.run_id = planned.id;
    if (!store_run(entry, planned, render)) continue;
    if (place_data) std::exchange(place_data, {})();
    if (access_.control != nullptr) access_.control->throw_if_cancelled();
    if (!put_commit(snapshot, entry, planned)) continue;
    record = std::move(planned);
    return;
  }
  throw Error(ErrorKind::kIo,
              fmt::format("other writers got their commits into '{}' first {} times, so nothing "
                          "was published; run again",
                          visible(table), kMostAttempts));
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
  LogStore& store = access_.store;
  if (!store.put_if_absent(run_path(entry.run, kChangeFile), entry.json())) return false;
  record.run = entry.run;
  record.version = entry.change.version;
  record.table = store.root();
  record.report = render ? access_.at(run_path(entry.run, kReportFile)) : "";
  record.stop_clock();
  std::vector<std::string> unsynced = {access_.at(kOwnFolder), store.root(), access_.at("..")};
  for (const std::string_view log : {kRejectsFile, kRepairsFile}) {
    const std::string staged = fmt::format("{}/{}", staging_, log);
    if (!path_exists(staged)) continue;
    access_.files.link(staged, unsynced.emplace_back(access_.at(run_path(entry.run, log))));
  }
  access_.files.sync(unsynced);
  if (render) store.put_if_absent(run_path(entry.run, kReportFile), render(record));
  return store.put_if_absent(run_path(entry.run, kRecordFile), json_text(record));
}

bool Writer::put_commit(const Snapshot& snapshot, const Entry& entry, RunRecord& record) {
  LogStore& store = access_.store;
  const std::string path = commit_path(snapshot.version.value_or(0) + 1);
  const std::string text = commit_text(snapshot, entry, record);
  // A number is also free once another writer has cleared its commit away behind a checkpoint.
  if (is_stale(snapshot, store)) return false;
  try {
    if (!store.put_if_absent(path, text) && store.get(path) != text) return false;
    store.put_if_absent(run_path(entry.run, kCommittedFile), "");
  } catch (const Error& fault) {
    if (store.get(path) != text) throw;
    record.notes.push_back(
        fmt::format("the run took effect, but a power failure may undo it: {}", fault.what()));
  }
  return true;
}

}  // namespace cleave::delta
