// The text of a commit.
#include <fmt/format.h>

#include <chrono>

#include "table/delta/snapshot.h"

namespace cleave::delta {
namespace {

std::string action_line(const char* kind, const Json& body) { return dump({{kind, body}}) + '\n'; }

Json commit_info(std::string_view operation, const Json& parameters) {
  return {{"timestamp", now_in_milliseconds()},
          {"operation", operation},
          {"operationParameters", parameters},
          {"engineInfo", "cleave/" CLEAVE_VERSION}};
}

Json operation_info(const Change& change, const RunRecord& record) {
  if (change.kind == Change::Kind::kRollback)
    return commit_info("RESTORE", {{"version", fmt::to_string(record.version)}});
  switch (change.operation) {
    case Operation::kWrite:
      return commit_info("WRITE",
                         {{"mode", record.mode == LoadMode::kAppend ? "Append" : "Overwrite"}});
    case Operation::kMerge:
      return commit_info("MERGE", Json::object());
    case Operation::kAlter:
      return commit_info("REPLACE COLUMNS", Json::object());
    case Operation::kCompact:
      return commit_info("OPTIMIZE", Json::object());
    default:
      return commit_info("DELETE", Json::object());
  }
}

Json run_info(const Snapshot& snapshot, const commit_log::RunEntry& entry,
              const RunRecord& record) {
  Json info = operation_info(entry.change, record);
  info["readVersion"] = snapshot.version.value_or(0);
  info["isBlindAppend"] = info.at("operation") == "WRITE" && record.mode == LoadMode::kAppend &&
                          entry.removes.empty() && !entry.change.has_read_rows;
  // Every reader sees the log and nothing cleans it, so no text from the data may enter it.
  RunRecord shown = without_values(record);
  shown.notes.clear();
  info["cleave"] = shown;
  return info;
}

}  // namespace

std::int64_t now_in_milliseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

commit_log::CommitFile Snapshot::first_commit(const Json& first_metadata) const {
  return {commit_path(0),
          action_line("commitInfo", commit_info("CREATE TABLE", Json::object())) +
              action_line("protocol", protocol_for(first_metadata, Json::object())) +
              action_line("metaData", first_metadata)};
}

commit_log::CommitFile Snapshot::metadata_commit(const Json& next) const {
  if (!version) return first_commit(next);
  return {commit_path(*version + 1),
          action_line("commitInfo", commit_info("SET TBLPROPERTIES", Json::object())) +
              action_line("metaData", next)};
}

commit_log::CommitFile Snapshot::next_commit(const commit_log::RunEntry& entry,
                                             const RunRecord* record) const {
  Json info = record != nullptr ? run_info(*this, entry, *record)
                                : commit_info("VACUUM START", Json::object());
  if (record == nullptr) info["txnId"] = entry.change.run_id;
  const std::int64_t now = info.at("timestamp");
  std::string text = action_line("commitInfo", info);
  const Json next_protocol = protocol_for(entry.metadata, protocol);
  if (next_protocol != protocol) text += action_line("protocol", next_protocol);
  if (entry.metadata != metadata) text += action_line("metaData", entry.metadata);
  text +=
      action_line("txn", {{"appId", kApplication}, {"version", entry.run}, {"lastUpdated", now}});
  for (const auto& [path, add] : entry.removes) {
    text += action_line("remove", {{"path", add.at("path")},
                                   {"deletionTimestamp", now},
                                   {"dataChange", entry.change.operation != Operation::kCompact},
                                   {"extendedFileMetadata", true},
                                   {"partitionValues", add.at("partitionValues")},
                                   {"size", add.at("size")}});
  }
  for (const auto& [path, add] : entry.adds) text += action_line("add", add);
  return {commit_path(version.value_or(0) + 1), std::move(text)};
}

}  // namespace cleave::delta
