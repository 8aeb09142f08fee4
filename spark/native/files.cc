#include "native/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "contract/feeds/files/inbox.h"
#include "core/error.h"
#include "core/strings.h"
#include "io/locations.h"
#include "io/url.h"
#include "read/listing.h"

namespace cleave::spark {
namespace {

using Segments = std::vector<std::string>;

/// The parts of a path between its slashes, up to any `**`.
Segments segments_of(const std::string& location) {
  const std::string path = is_remote(location) ? Url(location).path : location;
  Segments segments;
  for (const std::string_view segment : split(path, "/")) {
    if (segment == "**") break;
    if (!segment.empty()) segments.emplace_back(segment);
  }
  return segments;
}

InboxFilter filter_for(const StreamSettings& stream, const std::vector<std::string>& paths) {
  using enum Setting::Kind;
  const Setting marker{.kind = kScalar, .key = "marker", .text = stream.marker};
  const Setting ready{.kind = kMap, .key = "ready", .children = {marker}};
  return {{.kind = kMap, .children = {ready}}, paths};
}

/// Keeps the files of a stream's batch, which must all be there as they were when it took them.
void keep_batch(std::vector<std::vector<LocatedFile>>& by_path,
                const std::map<std::string, std::string>& batch, bool ignores_changes) {
  std::set<std::string> unchanged;
  for (std::vector<LocatedFile>& files : by_path) {
    std::erase_if(files, [&](const LocatedFile& file) {
      const auto taken = batch.find(file.input->name());
      if (taken == batch.end()) return true;
      if (taken->second == version_of(*file.input)) unchanged.insert(taken->first);
      return false;
    });
  }
  for (const auto& [name, version] : batch) {
    if (ignores_changes || unchanged.contains(name)) continue;
    throw Error(ErrorKind::kIo,
                fmt::format("{} has changed or gone since the stream took it, and its batch is not "
                            "done. To go on with what is there now, set onChanged to ignore.",
                            visible(name)),
                {name});
  }
}

std::size_t depth_of_base(const std::string& base, const Input& input, const Segments& file) {
  const Segments above = segments_of(base);
  if (std::ranges::mismatch(above, file).in1 == above.end()) return above.size();
  throw Error(ErrorKind::kUsage, fmt::format("{} is not below the basePath {}",
                                             visible(input.name()), visible(shown_location(base))));
}

Pairs named_folders(const Segments& file, std::size_t depth) {
  Pairs folders;
  for (std::size_t at = depth; at + 1 < file.size(); ++at) {
    const std::string_view folder = file[at];
    const std::size_t cut = folder.find('=');
    if (cut == 0 || cut == std::string_view::npos) continue;
    folders.emplace_back(percent_decoded(folder.substr(0, cut)),
                         percent_decoded(folder.substr(cut + 1)));
  }
  return folders;
}

}  // namespace

std::string version_of(const Input& input) {
  return fmt::format("{} {}", input.stored_size().value_or(0), input.stamp());
}

std::vector<LocatedFile> locate_path(const std::vector<std::string>& paths, std::size_t at,
                                     const ReadSettings& settings, const FileSearch& search) {
  std::error_code ignored;
  const bool may_be_empty =
      search.may_be_empty || search.batch || std::filesystem::is_directory(paths[at], ignored);
  std::vector<LocatedFile> files =
      locate_with_tasks(paths[at], may_be_empty, [&] { return search.parallelism; }, search.run);
  if (!settings.stream) return files;
  const InboxFilter filter = filter_for(*settings.stream, paths);
  std::erase_if(files, [&](const LocatedFile& file) {
    return filter.is_upload_or_marker(file.input->name());
  });
  return files;
}

std::vector<SourceFile> find_files(const std::vector<std::string>& paths,
                                   const ReadSettings& settings, const FileSearch& search) {
  std::vector<std::vector<LocatedFile>> by_path;
  by_path.reserve(paths.size());
  for (std::size_t at = 0; at < paths.size(); ++at) {
    by_path.push_back(locate_path(paths, at, settings, search));
  }
  if (search.batch) {
    keep_batch(by_path, *search.batch, settings.stream && settings.stream->ignores_changes);
  }
  std::vector<SourceFile> files;
  std::set<std::pair<std::string, std::string>> seen;
  for (std::size_t at = 0; at < paths.size(); ++at) {
    const std::string& path = paths[at];
    const std::size_t own_depth = segments_of(path).size();
    // One name may be another file for another user or query.
    const std::string secret = shown_location(path) == path ? "" : path;
    for (const std::shared_ptr<Input>& input : with_archives_opened(by_path[at], nullptr)) {
      if (!seen.emplace(input->name(), secret).second) continue;
      files.push_back({input});
      if (settings.ignores_folders) continue;
      const Segments file = segments_of(input->name());
      const std::string& base = settings.base_path;
      files.back().folders =
          named_folders(file, base.empty() ? own_depth : depth_of_base(base, *input, file));
    }
  }
  return files;
}

}  // namespace cleave::spark
