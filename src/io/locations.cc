#include "io/locations.h"

#include <filesystem>
#include <set>
#include <utility>

#include "core/strings.h"
#include "io/local/local_input.h"
#include "io/remote/remote_input.h"
#include "io/url.h"

namespace cleave {
namespace {

[[noreturn]] void fail_to_find(const std::string& location) {
  throw Error(ErrorKind::kIo, "no files found at " + visible(location), {.file = location});
}

[[noreturn]] void fail_as_input(const std::string& output, const Input& input) {
  throw Error(ErrorKind::kUsage,
              "writing " + visible(output) + " would replace the input " + visible(input.name()) +
                  "; choose another output",
              {.file = output});
}

/// A key that is equal for URLs that may name the same remote file.
std::string remote_identity(const std::string& location) {
  const Url url(location);
  if (url.scheme.starts_with("s3")) return "s3://" + url.host + '/' + url.path;
  // A server may have many host names, so only the path is compared.
  return (url.scheme.ends_with("hdfs") ? "hdfs" : url.scheme) +
         std::filesystem::path('/' + url.path).lexically_normal().string();
}

}  // namespace

Inputs find_inputs(std::span<const std::string> locations, const Control* control,
                   bool may_be_empty) {
  Inputs inputs;
  std::set<std::pair<FileIdentity, std::string>> seen;
  std::set<std::string> seen_urls;
  for (const std::string& location : locations) {
    if (is_remote(location)) {
      const Inputs objects = remote::find_objects(location, control);
      if (objects.empty() && !may_be_empty) fail_to_find(shown_location(location));
      const Url url(location);  // One path may be another file for another user or query.
      for (const auto& object : objects) {
        if (seen_urls.insert(url.user + '@' + object->name() + '?' + url.query).second) {
          inputs.push_back(object);
        }
      }
      continue;
    }
    const std::vector<FoundFile> files = find_local_files(without_file_scheme(location));
    if (files.empty() && !may_be_empty) fail_to_find(location);
    for (const FoundFile& file : files) {
      // Hard links count as separate files, because tools that save space link equal files.
      std::error_code ignored;
      const std::string link =
          file.status.st_nlink > 1 ? std::filesystem::canonical(file.path, ignored).string() : "";
      if (seen.emplace(FileIdentity(file.status), link).second) inputs.push_back(local_input(file));
    }
  }
  return inputs;
}

void refuse_to_replace_input(const std::string& path, const Inputs& inputs) {
  if (is_remote(path)) {
    const std::string identity = remote_identity(path);
    for (const auto& input : inputs) {
      if (is_remote(input->name()) && remote_identity(input->name()) == identity) {
        fail_as_input(shown_location(path), *input);
      }
    }
  } else if (const Input* input = find_input_within(without_file_scheme(path), inputs)) {
    fail_as_input(path, *input);
  }
}

}  // namespace cleave
