#include "table/delta/snapshot.h"

#include <arrow/util/uri.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/strings.h"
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

Listing list_log(const LogStore& store) {
  static const RE2 commit(R"((\d{20})\.json)");
  static const RE2 checkpoint(R"((\d{20})\.checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet)");
  static const RE2 named_checkpoint(R"(\d{20}\.checkpoint\.[-0-9a-f]{36}\.\w+)");
  Listing listing;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<std::string>> checkpoints;
  for (const std::string& name : store.list(std::string(kLogFolder))) {
    std::uint64_t version = 0;
    std::optional<std::uint64_t> parts;
    if (RE2::FullMatch(name, checkpoint, &version, &parts)) {
      checkpoints[{version, parts.value_or(1)}].push_back(fmt::format("{}/{}", kLogFolder, name));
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

void apply_action(const Json& action, Snapshot& snapshot) {
  for (const auto& [kind, body] : action.items()) {
    if (body.is_null()) continue;
    if (kind == "add") snapshot.files[path_of(body)] = body;
    if (kind == "remove") snapshot.files.erase(path_of(body));
    if (kind == "metaData") snapshot.metadata = body;
    if (kind == "protocol") snapshot.protocol = body;
    if (kind == "txn" && body.at("appId") == kApplication) snapshot.last_run = body.at("version");
  }
}

void apply_commit(std::string_view lines, Snapshot& snapshot) {
  for (const std::string_view line : split(lines, "\n")) {
    if (!trim(line).empty()) apply_action(Json::parse(line), snapshot);
  }
}

// Returns the path of a file that was listed or implied and is not there, if there is one.
std::string replay_log(const LogStore& store, const Listing& listing, Snapshot& snapshot) {
  std::vector<std::string> paths = listing.checkpoint_parts;
  std::uint64_t next = listing.checkpoint ? *listing.checkpoint + 1 : 0;
  for (std::size_t at = 0; at < paths.size() || next <= listing.last; ++at) {
    const std::string path = at < paths.size() ? paths[at] : commit_path(next++);
    std::optional<std::string> bytes = store.get(path);
    if (!bytes) return path;
    try {
      if (at < paths.size()) {
        read_checkpoint(std::move(*bytes),
                        [&](const Json& action) { apply_action(action, snapshot); });
      } else {
        apply_commit(*bytes, snapshot);
      }
    } catch (const std::exception& fault) {
      const auto* own = dynamic_cast<const Error*>(&fault);
      if (own != nullptr && own->kind() == ErrorKind::kUsage) throw;
      fail_as_unreadable(store, path, fault.what());
    }
  }
  return "";
}

}  // namespace

Snapshot read_snapshot(const LogStore& store) {
  for (std::string missed;;) {
    const Listing listing = list_log(store);
    Snapshot snapshot{.version = listing.last};
    if (!listing.last) return snapshot;
    const std::string missing = replay_log(store, listing, snapshot);
    if (missing.empty()) {
      if (snapshot.protocol.empty() || !snapshot.metadata.contains("schemaString")) {
        fail_as_unreadable(store, kLogFolder, "it has no protocol or no schema");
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

bool is_stale(const Snapshot& snapshot, const LogStore& store) {
  return list_log(store).last != snapshot.version;
}

std::string commit_path(std::uint64_t version) {
  return fmt::format("{}/{:020}.json", kLogFolder, version);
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
