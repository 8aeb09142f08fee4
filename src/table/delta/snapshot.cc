#include "table/delta/snapshot.h"

#include <arrow/util/uri.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/strings.h"
#include "io/url.h"
#include "table/delta/checkpoint.h"
#include "table/delta/protocol.h"
#include "write/partitioned.h"

namespace cleave::delta {
namespace {

struct Listing {
  std::optional<std::uint64_t> last;
  std::optional<std::uint64_t> checkpoint;
  std::vector<std::string> checkpoint_parts;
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
    if (paths.size() != key.second) continue;
    listing.checkpoint = key.first;
    listing.checkpoint_parts = paths;
  }
  return listing;
}

// The pointer is only a hint, and may be damaged or name a checkpoint that is gone.
Listing list_recent_log(const Storage& store, Layout layout) {
  const auto pointer = store.get(Snapshot{layout}.in_log(kLastCheckpointFile));
  const Json json = Json::parse(pointer.value_or(""), nullptr, /*allow_exceptions=*/false);
  if (json.contains("version") && json.at("version").is_number_unsigned()) {
    if (Listing recent = list_log(store, layout, json.at("version")); recent.checkpoint) {
      return recent;
    }
  }
  return list_log(store, layout, 0);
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

void apply_file(const Storage& store, const std::string& path, std::string bytes,
                Snapshot& snapshot) {
  try {
    if (path.ends_with(".json")) return apply_commit(bytes, snapshot);
    read_checkpoint(std::move(bytes), [&](const Json& action) { apply_action(action, snapshot); });
  } catch (const std::exception& fault) {
    const auto* own = dynamic_cast<const Error*>(&fault);
    if (own != nullptr && own->kind() == ErrorKind::kUsage) throw;
    fail_as_unreadable(store, path, fault.what());
  }
}

// Returns the path of a file that was listed or implied and is not there, if there is one.
std::string replay_log(const Storage& store, const Listing& listing, Snapshot& snapshot) {
  constexpr std::size_t kFilesAtOnce = 64;
  std::vector<std::string> paths = listing.checkpoint_parts;
  for (std::uint64_t next = listing.checkpoint ? *listing.checkpoint + 1 : 0;; paths.clear()) {
    while (paths.size() < kFilesAtOnce && next <= listing.last) {
      paths.push_back(snapshot.commit_path(next++));
    }
    if (paths.empty()) return "";
    std::vector<std::optional<std::string>> files(paths.size());
    store.for_each(paths.size(), [&](std::size_t at) { files[at] = store.get(paths[at]); });
    for (std::size_t at = 0; at < paths.size(); ++at) {
      if (!files[at]) return paths[at];
      apply_file(store, paths[at], std::move(*files[at]), snapshot);
    }
  }
}

}  // namespace

std::uint64_t Snapshot::last_run() const {
  const auto own = transactions.find(std::string(kApplication));
  return own == transactions.end() ? 0 : own->second.at("version").get<std::uint64_t>();
}

std::string Snapshot::setting(std::string_view name) const {
  const Json settings = metadata.value("configuration", Json());
  for (const auto& [key, value] : settings.items()) {
    if (equals_ignoring_case(key, name) && value.is_string()) {
      return lower_case(value.get<std::string>());
    }
  }
  return "";
}

std::string Snapshot::in_log(std::string_view name) const {
  return fmt::format("{}/{}", log_folder_of(layout), name);
}

std::string Snapshot::commit_path(std::uint64_t number) const {
  return in_log(fmt::format("{:020}.json", number));
}

Snapshot read_snapshot(const Storage& store, Layout layout) {
  for (std::string missed;;) {
    const Listing listing = list_recent_log(store, layout);
    Snapshot snapshot{layout, listing.last, listing.checkpoint.value_or(0)};
    if (!listing.last) return snapshot;
    const std::string missing = replay_log(store, listing, snapshot);
    if (missing.empty()) {
      if (snapshot.protocol.empty() || !snapshot.metadata.contains("schemaString")) {
        fail_as_unreadable(store, log_folder_of(layout), "it has no protocol or no schema");
      }
      require_readable(snapshot, store.root());
      return snapshot;
    }
    if (listing.has_named_checkpoint) refuse_features({"v2Checkpoint"}, store.root());
    // Once may be another writer that is clearing up behind a new checkpoint.
    if (missing == missed) fail_as_unreadable(store, missing, "the file is missing");
    missed = missing;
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
