#include "contract/feeds/files/inbox.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <map>

#include "core/options.h"
#include "core/strings.h"
#include "io/archive/archive.h"
#include "io/locations.h"
#include "io/url.h"
#include "table/inputs.h"

namespace cleave {
namespace {

// Endings that tools give a file while they write it. Hidden files are never listed anyway.
constexpr auto kUploadEndings = std::to_array<std::string_view>({
    "._copying_",  // Hadoop
    ".filepart",   // WinSCP
    ".partial",    // rclone
    ".crdownload",
    ".opdownload",
    ".download",
    ".part",   // Browsers
    ".gstmp",  // gsutil
    ".!sync",  // Resilio
    ".tmp",    // Flume, and many scripts
    ".temp",
    ".writing",  // Spring Integration
    ".uploading",
    ".inprogress",
    ".in-progress",
    ".incomplete",
});

constexpr auto kCompressionEndings = std::to_array<std::string_view>(
    {".gz", ".gzip", ".bgz", ".zst", ".zstd", ".bz2", ".lz4", ".xz"});

bool has_ending(std::string_view name, std::string_view ending) {
  return name.size() >= ending.size() &&
         equals_ignoring_case(name.substr(name.size() - ending.size()), ending);
}

void require_distinct_urls(const std::vector<LocatedFile>& files) {
  std::map<std::string_view, const Input*> by_url;
  for (const auto& [input, pick] : files) {
    if (!is_remote(input->name())) continue;
    if (by_url.emplace(input->name(), input.get()).first->second == input.get()) continue;
    throw Error(ErrorKind::kUsage,
                fmt::format("two inputs are named {}, since a table records no user or query; "
                            "load them in separate runs",
                            visible(input->name())));
  }
}

}  // namespace

InboxFilter::InboxFilter(const Setting& settings, const std::vector<std::string>& locations)
    : upload_endings_(kUploadEndings.begin(), kUploadEndings.end()),
      marker_(settings["ready"]["marker"].text),
      sidecars_(settings["sidecar"]) {
  std::erase_if(upload_endings_, [&](std::string_view ending) {
    return std::ranges::any_of(locations, [&](const std::string& location) {
      return has_ending(shown_location(location), ending);
    });
  });
}

bool InboxFilter::is_upload_or_marker(std::string_view name) const {
  return (!marker_.empty() && name.ends_with(marker_)) ||
         std::ranges::any_of(upload_endings_, std::bind_front(has_ending, name));
}

std::vector<LocatedFile> list_inbox(const InboxFilter& filter,
                                    const std::vector<std::string>& locations,
                                    const Control* control, const SearchLocation& search) {
  std::vector<LocatedFile> files = locate_files_and_tables(locations, control, search);
  require_distinct_urls(files);
  const std::size_t erased = std::erase_if(files, [&](const LocatedFile& file) {
    return filter.is_upload_or_marker(file.input->name());
  });
  if (files.empty()) return files;
  const std::string first = files.front().input->name();
  std::erase_if(files,
                [&](const LocatedFile& file) { return !filter.is_input(file.input->name()); });
  // A sidecar may well arrive while its file is still being written.
  if (!files.empty() || erased > 0) return files;
  throw Error(ErrorKind::kIo,
              fmt::format("found no input, only sidecar files such as {}", visible(first)));
}

Inputs list_finished(const Setting& settings, const std::vector<std::string>& locations,
                     const Control* control) {
  const InboxFilter filter(settings, locations);
  Inputs inputs =
      Archives(Options().thread_count(), control)
          .expand(list_inbox(filter, locations, control), [](const Input&) { return true; });
  std::erase_if(inputs, [&](const auto& input) { return !filter.is_input(input->name()); });
  if (!inputs.empty()) return inputs;
  throw Error(ErrorKind::kIo, "found no input, only markers or files that are being uploaded");
}

std::shared_ptr<Input> find_marker(const Input& input, const std::string& marker,
                                   const Control* control) {
  const std::string& name = input.name();
  const std::string plain(without_compression(name));
  for (const std::string& stem :
       {name, plain, std::filesystem::path(plain).replace_extension().string(),
        name.substr(0, name.rfind('/') + 1)}) {
    if (auto found = input.find_sibling(stem + marker, control)) return found;
  }
  return input.archive() == nullptr ? nullptr : find_marker(*input.archive(), marker, control);
}

std::string_view without_compression(std::string_view name) {
  for (const std::string_view ending : kCompressionEndings) {
    if (has_ending(name, ending)) return name.substr(0, name.size() - ending.size());
  }
  return name;
}

bool are_one_file(std::string_view name, std::string_view other) {
  return name != other && without_compression(name) == without_compression(other);
}

}  // namespace cleave
