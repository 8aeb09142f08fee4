#include "table/delta/snapshot.h"

#include <arrow/util/uri.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/strings.h"
#include "io/url.h"
#include "table/delta/checkpoint.h"
#include "table/delta/protocol.h"
#include "write/partitioned.h"

namespace cleave::delta {
namespace {

struct ListedCheckpoint {
  std::uint64_t version = 0;
  std::vector<std::string> parts;
};

struct Listing {
  std::optional<std::uint64_t> last;
  std::vector<ListedCheckpoint> checkpoints;  // Those that have all their parts, oldest first.
  bool has_named_checkpoint = false;
};

Listing list_log(const Storage& store, Layout layout, std::uint64_t first) {
  const std::string folder = log_folder_of(layout);
  static const RE2 commit(R"((\d{20})\.json)");
  static const RE2 checkpoint(R"((\d{20})\.checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet)");
  static const RE2 named_checkpoint(R"(\d{20}\.checkpoint\.[-0-9a-f]{36}\.\w+)");
  Listing listing;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<std::string>> checkpoints;
  for (const std::string& name :
       store.list(folder, first > 0 ? fmt::format("{:020}", first) : "")) {
    std::uint64_t version = 0;
    std::optional<std::uint64_t> parts;
    if (RE2::FullMatch(name, checkpoint, &version, &parts)) {
      checkpoints[{version, parts.value_or(1)}].push_back(fmt::format("{}/{}", folder, name));
    } else if (!RE2::FullMatch(name, commit, &version)) {
      listing.has_named_checkpoint |= RE2::FullMatch(name, named_checkpoint);
      continue;
    }
    listing.last = std::max(listing.last.value_or(0), version);
  }
  for (const auto& [key, paths] : checkpoints) {
    if (paths.size() == key.second) listing.checkpoints.push_back({key.first, paths});
  }
  return listing;
}

// The pointer is only a hint, and may be damaged or name a checkpoint that is gone.
std::uint64_t hinted_checkpoint(const Storage& store, Layout layout) {
  const auto pointer = store.get(Snapshot{layout}.in_log(kLastCheckpointFile));
  const Json json = Json::parse(pointer.value_or(""), nullptr, /*allow_exceptions=*/false);
  const bool is_sound = json.contains("version") && json.at("version").is_number_unsigned();
  return is_sound ? json.at("version").get<std::uint64_t>() : 0;
}

void apply_action(const Json& action, Snapshot& snapshot) {
  for (const auto& [kind, body] : action.items()) {
    if (body.is_null()) continue;
    if (kind == "add") {
      const std::string path = path_of(body);
      snapshot.tombstones.erase(path);
      snapshot.files[path] = body;
    }
    if (kind == "remove") {
      const std::string path = percent_decoded(body.at("path").get<std::string>());
      snapshot.files.erase(path);
      snapshot.tombstones[path] = body;
    }
    if (kind == "metaData") snapshot.metadata = body;
    if (kind == "protocol") snapshot.protocol = body;
    if (kind == "txn") snapshot.transactions[body.at("appId")] = body;
  }
}

void apply_commit(std::string_view lines, Snapshot& snapshot) {
  for (const std::string_view line : split(lines, "\n")) {
    // A commit's description can be long, and changes nothing.
    if (trim(line).empty() || (line.starts_with(R"({"commitInfo":)") && line.ends_with("}}")))
      continue;
    apply_action(Json::parse(line), snapshot);
  }
}

/// A file of the log that stands in the way of a replay.
struct Obstacle {
  std::string path;
  std::string why;

  bool operator==(const Obstacle&) const = default;
};

std::optional<Obstacle> apply_files(const Storage& store, const std::vector<std::string>& paths,
                                    Snapshot& snapshot) {
  std::vector<std::optional<std::string>> files(paths.size());
  store.for_each(paths.size(), [&](std::size_t at) { files[at] = store.get(paths[at]); });
  for (std::size_t at = 0; at < paths.size(); ++at) {
    std::optional<std::string>& bytes = files[at];
    if (!bytes) return Obstacle{paths[at], "the file is missing"};
    try {
      if (paths[at].ends_with(".json")) {
        apply_commit(*bytes, snapshot);
      } else {
        read_checkpoint(std::move(*bytes), [&](const Json& one) { apply_action(one, snapshot); });
      }
    } catch (const std::exception& fault) {
      const auto* own = dynamic_cast<const Error*>(&fault);
      if (own != nullptr && own->kind() == ErrorKind::kUsage) throw;
      return Obstacle{paths[at], fault.what()};
    }
  }
  return std::nullopt;
}

bool describes_table(const Snapshot& snapshot) {
  return !snapshot.protocol.empty() && snapshot.metadata.contains("schemaString");
}

/// Reads the log once. A checkpoint only repeats the commits up to it, so one that a dying writer
/// left empty or cut short is passed over for an older one, or for the commits themselves.
class Replay {
 public:
  Replay(const Storage& store, Layout layout) : store_(store), snapshot_{layout} {}

  std::optional<Obstacle> run() {
    const std::uint64_t hint = hinted_checkpoint(store_, snapshot_.layout);
    const bool has_checkpoint = (hint > 0 && start_from(hint)) || start_from(0);
    snapshot_.version = listing_.last;
    if (!listing_.last) return std::nullopt;
    auto obstacle = apply_commits(has_checkpoint ? snapshot_.checkpoint + 1 : 0);
    if (!obstacle && !describes_table(snapshot_)) {
      obstacle = {log_folder_of(snapshot_.layout), "it has no protocol or no schema"};
    }
    return obstacle && passed_over_ ? passed_over_ : obstacle;
  }

  [[nodiscard]] bool saw_named_checkpoint() const { return listing_.has_named_checkpoint; }
  Snapshot take_snapshot() { return std::move(snapshot_); }

 private:
  // Returns whether there is a sound checkpoint of version `first` or later.
  bool start_from(std::uint64_t first) {
    listing_ = list_log(store_, snapshot_.layout, first);
    for (const auto& [version, parts] : std::views::reverse(listing_.checkpoints)) {
      Snapshot start{.layout = snapshot_.layout, .checkpoint = version};
      const auto obstacle = apply_files(store_, parts, start);
      if (!obstacle && describes_table(start)) {
        snapshot_ = std::move(start);
        return true;
      }
      if (!passed_over_) passed_over_ = obstacle.value_or(Obstacle{parts[0], "it has no schema"});
    }
    return false;
  }

  std::optional<Obstacle> apply_commits(std::uint64_t next) {
    constexpr std::size_t kCommitsAtOnce = 64;
    while (next <= listing_.last) {
      std::vector<std::string> paths;
      while (paths.size() < kCommitsAtOnce && next <= listing_.last) {
        paths.push_back(snapshot_.commit_path(next++));
      }
      if (auto obstacle = apply_files(store_, paths, snapshot_)) return obstacle;
    }
    return std::nullopt;
  }

  const Storage& store_;
  Snapshot snapshot_;
  Listing listing_;
  std::optional<Obstacle> passed_over_;  // The newest checkpoint that could not be read.
};

}  // namespace

std::uint64_t Snapshot::last_run() const {
  const auto own = transactions.find(std::string(kApplication));
  return own == transactions.end() ? 0 : own->second.at("version").get<std::uint64_t>();
}

std::optional<std::string> property_in(const Json& metadata, std::string_view name) {
  const Json properties = metadata.value("configuration", Json());
  for (const auto& [key, value] : properties.items()) {
    if (equals_ignoring_case(key, name) && value.is_string()) return value.get<std::string>();
  }
  return std::nullopt;
}

std::string Snapshot::setting(std::string_view name) const {
  return lower_case(property_in(metadata, name).value_or(""));
}

std::string Snapshot::in_log(std::string_view name) const {
  return fmt::format("{}/{}", log_folder_of(layout), name);
}

std::string Snapshot::commit_path(std::uint64_t number) const {
  return in_log(fmt::format("{:020}.json", number));
}

Snapshot read_snapshot(const Storage& store, Layout layout) {
  for (std::optional<Obstacle> last;;) {
    Replay replay(store, layout);
    const std::optional<Obstacle> obstacle = replay.run();
    if (!obstacle) {
      Snapshot snapshot = replay.take_snapshot();
      if (snapshot.version) require_readable(snapshot, store.root());
      return snapshot;
    }
    if (replay.saw_named_checkpoint()) refuse_features({"v2Checkpoint"}, store.root());
    // Once may be another writer that is clearing up behind a new checkpoint.
    if (obstacle == last) fail_as_unreadable(store, obstacle->path, obstacle->why);
    last = obstacle;
  }
}

bool is_stale(const Snapshot& snapshot, const Storage& store) {
  return list_log(store, snapshot.layout, snapshot.version.value_or(0)).last != snapshot.version;
}

std::string path_as_uri(std::string_view path) {
  std::string uri = arrow::util::UriEscape(path);
  RE2::GlobalReplace(&uri, "%2F", "/");
  RE2::GlobalReplace(&uri, "%3D", "=");
  return uri;
}

std::string path_of(const Json& action) {
  static const RE2 absolute(R"(^(/|[a-zA-Z][a-zA-Z0-9+.-]*:))");
  const std::string uri = action.at("path");
  std::string path = percent_decoded(uri);
  if (RE2::PartialMatch(uri, absolute) || path.find('\0') != std::string::npos ||
      ('/' + path + '/').find("/../") != std::string::npos) {
    throw Error(ErrorKind::kUsage,
                fmt::format("the Delta table names a file outside its folder, as a shallow clone "
                            "does, and cleave does not support that: '{}'",
                            visible(path, 200)));
  }
  return path;
}

}  // namespace cleave::delta
