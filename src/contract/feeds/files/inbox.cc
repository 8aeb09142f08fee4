#include "contract/feeds/files/inbox.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <set>

#include "contract/feeds/files/sidecar.h"
#include "core/strings.h"
#include "io/locations.h"
#include "io/url.h"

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

constexpr auto kCompressionEndings =
    std::to_array<std::string_view>({".gz", ".gzip", ".bgz", ".zst", ".zstd", ".bz2", ".lz4"});

bool has_ending(std::string_view name, std::string_view ending) {
  return name.size() >= ending.size() &&
         equals_ignoring_case(name.substr(name.size() - ending.size()), ending);
}

void require_distinct_urls(const Inputs& inputs) {
  std::set<std::string_view> urls;
  for (const auto& input : inputs) {
    if (!is_remote(input->name()) || urls.insert(input->name()).second) continue;
    throw Error(ErrorKind::kUsage,
                fmt::format("two inputs are named {}, since a table records no user or query; "
                            "load them in separate runs",
                            visible(input->name())));
  }
}

}  // namespace

Inputs list_inbox(const Setting& settings, const std::vector<std::string>& locations,
                  const Control* control) {
  Inputs inputs = find_inputs(locations, control);
  require_distinct_urls(inputs);
  std::vector<std::string_view> unwanted(kUploadEndings.begin(), kUploadEndings.end());
  std::erase_if(unwanted, [&](std::string_view ending) {
    return std::ranges::any_of(locations, [&](const std::string& location) {
      return has_ending(shown_location(location), ending);
    });
  });
  const std::string& marker = settings["ready"]["marker"].text;
  const std::size_t erased = std::erase_if(inputs, [&](const auto& input) {
    const std::string_view name = input->name();
    return (!marker.empty() && name.ends_with(marker)) ||
           std::ranges::any_of(unwanted, std::bind_front(has_ending, name));
  });
  if (inputs.empty()) return inputs;
  const std::string first = inputs.front()->name();
  const Sidecars sidecars(settings["sidecar"]);
  std::erase_if(inputs, [&](const auto& input) { return sidecars.is_sidecar(input->name()); });
  // A sidecar may well arrive while its file is still being written.
  if (!inputs.empty() || erased > 0) return inputs;
  throw Error(ErrorKind::kIo,
              fmt::format("found no input, only sidecar files such as {}", visible(first)));
}

Inputs list_finished(const Setting& settings, const std::vector<std::string>& locations,
                     const Control* control) {
  Inputs inputs = list_inbox(settings, locations, control);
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
  return nullptr;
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
