#include "table/log/undo.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/strings.h"
#include "table/delta/indexed_columns.h"
#include "table/delta/schema.h"

namespace cleave::delta {
namespace {

[[noreturn]] void refuse_undoing(const Entry& done, std::string_view deed) {
  throw Error(ErrorKind::kRefused,
              fmt::format("cannot take back run {} without undoing the work of another writer, who "
                          "has since {}. Nothing was changed; delete the run's rows with that "
                          "writer, or use Delta's RESTORE, which undoes both",
                          done.run, deed));
}

void undo(const Entry& done, Adds& files, Json& metadata) {
  for (const auto& [path, add] : done.adds) {
    if (files.erase(path) == 0) {
      refuse_undoing(done, fmt::format("compacted, changed or deleted '{}'", visible(path)));
    }
  }
  const TableShape shape = shape_in(done.metadata);
  const bool reshapes = !have_same_columns(done.metadata, done.metadata_before);
  if ((reshapes || !done.removes.empty()) && shape != shape_in(metadata)) {
    refuse_undoing(done, "changed the columns");
  }
  if (reshapes) {
    // A versioned table has no other writers. If it has older files, the run only recorded zones.
    if (!files.empty() && shape.format == kDeltaFormat) {
      refuse_undoing(done, "added rows with its new columns");
    }
    for (const char* key : {"schemaString", "partitionColumns"}) {
      metadata[key] = done.metadata_before.at(key);
    }
    // A property may have changed with the columns. What another writer has set since then stays.
    const Json properties = done.metadata_before.value("configuration", Json());
    for (const auto& [name, value] : properties.items()) {
      if (property_in(metadata, name) == property_in(done.metadata, name)) {
        metadata["configuration"][name] = value;
      }
    }
    drop_lost_indexed_columns(metadata);
  }
  files.insert(done.removes.begin(), done.removes.end());
}

Adds only_in(Adds these, const Adds& others) {
  std::erase_if(these, [&](const auto& file) { return others.contains(file.first); });
  return these;
}

}  // namespace

void plan_rollback(const View& view, std::uint64_t version, Entry& entry) {
  Adds files = view.snapshot().files;
  for (const Step& done : std::views::reverse(view.steps())) {
    if (done.version == version) break;
    undo(view.entry(done.run), files, entry.metadata);
  }
  entry.change = {.kind = Change::Kind::kRollback, .version = version};
  entry.removes = only_in(view.snapshot().files, files);
  entry.adds = only_in(std::move(files), view.snapshot().files);
  for (auto& [path, add] : entry.adds) add["dataChange"] = true;
}

std::set<std::string> needless_files(const View& view, std::uint64_t keep) {
  std::set<std::string> paths;
  const auto add_all = [&](const Adds& files) {
    for (const auto& [path, add] : files) paths.insert(path);
  };
  const auto spare_all = [&](const Adds& files) {
    for (const auto& [path, add] : files) paths.erase(path);
  };
  for (const Entry* entry : view.entries()) {
    if (entry->change.kind == Change::Kind::kLoad) add_all(entry->adds);
  }
  for (const Entry* done : view.effective()) {
    spare_all(done->adds);
    add_all(done->removes);
  }
  spare_all(view.snapshot().files);
  const Entry* load = view.load_of(view.version());
  for (; keep > 0 && load != nullptr; --keep, load = view.load_of(load->change.base)) {
    spare_all(load->removes);
  }
  return paths;
}

}  // namespace cleave::delta
