#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "table/delta/store.h"
#include "table/json.h"

namespace cleave::delta {

inline constexpr std::string_view kLogFolder = "_delta_log";

/// The `appId` of the `txn` action in which a commit names the run that made it.
inline constexpr std::string_view kApplication = "cleave";

/// `add` actions, by their decoded path.
using Adds = std::map<std::string, Json>;

/// The newest version of a Delta table, whoever wrote it.
struct Snapshot {
  std::optional<std::uint64_t> version;  ///< Nothing if there is no table.
  Json protocol = Json::object();
  Json metadata = Json::object();
  Adds files;
  std::uint64_t last_run = 0;  ///< Of cleave's, by its `txn` action.
};

/// Replays the log from its newest whole checkpoint. Throws if cleave cannot read such a table.
Snapshot read_snapshot(const LogStore& store);

/// Whether the log has gone past `snapshot`.
bool is_stale(const Snapshot& snapshot, const LogStore& store);

std::string commit_path(std::uint64_t version);

/// A path within the table as the URI that actions hold, and back. The second throws for one that
/// leads out of the table.
std::string path_as_uri(std::string_view path);
std::string path_of(const Json& action);

}  // namespace cleave::delta
