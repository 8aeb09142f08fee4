#include "native/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/error.h"
#include "core/strings.h"
#include "io/locations.h"
#include "io/url.h"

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

Inputs inputs_at(const std::string& path) {
  std::error_code ignored;
  return find_inputs({&path, 1}, nullptr,
                     /*may_be_empty=*/std::filesystem::is_directory(path, ignored));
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

std::vector<SourceFile> find_files(const std::vector<std::string>& paths,
                                   const ReadSettings& settings) {
  std::vector<SourceFile> files;
  std::set<std::pair<std::string, std::string>> seen;
  for (const std::string& path : paths) {
    const std::size_t own_depth = segments_of(path).size();
    // One name may be another file for another user or query.
    const std::string secret = shown_location(path) == path ? "" : path;
    for (const std::shared_ptr<Input>& input : inputs_at(path)) {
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
