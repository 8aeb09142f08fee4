#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "table/delta/layout.h"
#include "table/model/json.h"

namespace cleave::delta {

inline constexpr std::string_view kLastCheckpointFile = "_last_checkpoint";

/// The `appId` of the `txn` action in which a commit names the run that made it.
inline constexpr std::string_view kApplication = "cleave";

/// `add` actions, by their decoded path.
using Adds = std::map<std::string, Json>;

/// The newest version of a Delta table, whoever wrote it.
struct Snapshot {
  Layout layout = Layout::kDelta;
  std::optional<std::uint64_t> version;  ///< Nothing if there is no table.
  std::uint64_t checkpoint = 0;          ///< The version that the replay started from.
  Json protocol = Json::object();
  Json metadata = Json::object();
  Adds files;
  std::map<std::string, Json> tombstones;    ///< `remove` actions, by their decoded path.
  std::map<std::string, Json> transactions;  ///< `txn` actions, by their application.

  /// Of cleave's, by its `txn` action.
  [[nodiscard]] std::uint64_t last_run() const;

  /// A property of the table in lower case, or nothing.
  [[nodiscard]] std::string setting(std::string_view name) const;

  [[nodiscard]] std::string in_log(std::string_view name) const;
  [[nodiscard]] std::string commit_path(std::uint64_t number) const;
};

/// A property of the table that a `metaData` action describes.
std::optional<std::string> property_in(const Json& metadata, std::string_view name);

/// Replays the log from its newest sound checkpoint. Throws if cleave cannot read such a table.
Snapshot read_snapshot(const Storage& store, Layout layout);

/// Whether the log has gone past `snapshot`.
bool is_stale(const Snapshot& snapshot, const Storage& store);

/// A path within the table as the URI that actions hold, and back. The second throws for one that
/// leads out of the table.
std::string path_as_uri(std::string_view path);
std::string path_of(const Json& action);

}  // namespace cleave::delta
