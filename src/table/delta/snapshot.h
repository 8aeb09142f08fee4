#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "table/log/format.h"

namespace cleave::delta {

inline constexpr std::string_view kLastCheckpointFile = "_last_checkpoint";

/// The `appId` of the `txn` action in which a commit names the run that made it.
inline constexpr std::string_view kApplication = "cleave";

/// The replay of a Delta log. `metadata` is the `metaData` action, and `files` are `add` actions.
struct Snapshot final : commit_log::Snapshot {
  Snapshot(Storage& table, std::string folder) : storage(&table), log_folder(std::move(folder)) {}

  [[nodiscard]] std::string table_id() const override { return metadata.value("id", ""); }
  [[nodiscard]] std::uint64_t last_run() const override;
  [[nodiscard]] bool is_stale() const override;
  void require_writable() const override;
  [[nodiscard]] commit_log::CommitFile first_commit(const Json& first_metadata) const override;
  [[nodiscard]] commit_log::CommitFile next_commit(const commit_log::RunEntry& entry,
                                                   const RunRecord* record) const override;
  [[nodiscard]] std::uint64_t checkpoint_interval() const override;
  void write_checkpoint() const override;
  [[nodiscard]] std::set<std::string> removed_files() const override;
  void drop_earlier_commits() const override;

  /// A commit of no run of cleave's, which only gives the table this `metaData` action.
  [[nodiscard]] commit_log::CommitFile metadata_commit(const Json& next) const;

  void put_checkpoint(bool has_tombstones) const;

  /// A property of the table in lower case, or nothing.
  [[nodiscard]] std::string setting(std::string_view name) const;

  [[nodiscard]] std::string in_log(std::string_view name) const;
  [[nodiscard]] std::string commit_path(std::uint64_t number) const;

  Storage* storage;
  std::string log_folder;
  Json protocol = Json::object();
  std::map<std::string, Json> tombstones;    ///< `remove` actions, by their decoded path.
  std::map<std::string, Json> transactions;  ///< `txn` actions, by their application.
};

/// Replays the log from its newest readable checkpoint. Throws if cleave cannot read such a table.
Snapshot replay_log(Storage& storage, const std::string& log_folder);

/// Passes the actions in a checkpoint's Parquet file as a commit would spell them.
void read_checkpoint(std::string bytes, const std::function<void(const Json&)>& take);

/// These throw a usage error that names each version or feature that cleave lacks.
void require_readable(const Snapshot& snapshot);
[[noreturn]] void refuse_features(const std::set<std::string>& features, const std::string& table);

/// `present`, which is empty for a new table, raised as far as the columns of `metadata` need.
Json protocol_for(const Json& metadata, const Json& present);

/// The error for a file of the log, or of cleave's own, that is missing or cannot be parsed.
Error unreadable_file(const std::string& table, const std::string& path, std::string_view why);

/// A property of the table that a `metaData` action describes.
std::optional<std::string> property_in(const Json& metadata, std::string_view name);

/// The path within the table of an action's file. Throws for one that leads out of the table.
std::string path_of(const Json& action);

std::int64_t now_in_milliseconds();

}  // namespace cleave::delta
