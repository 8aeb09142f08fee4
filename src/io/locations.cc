#include "io/locations.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>
#include <utility>

#include "core/strings.h"
#include "io/descriptor.h"
#include "io/local/local_input.h"
#include "io/remote/remote_input.h"
#include "io/url.h"

namespace cleave {
namespace {

struct FoundFile {
  std::string path;
  struct stat status{};
  bool is_link = false;
};

std::optional<struct stat> status_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

/// Calls `visit(name, entry)` for all that is in `folder`, which is empty or ends with a slash.
template <typename Visit>
void list_folder(const std::string& folder, const Visit& visit) {
  std::error_code failure;
  std::filesystem::directory_iterator entry(folder.empty() ? "." : folder, failure);
  for (; !failure && entry != std::default_sentinel; entry.increment(failure)) {
    visit(entry->path().filename().string(), *entry);
  }
  errno = failure.value();
  if (failure) throw_errno("list", folder);
}

/// Collects the files that one location stands for.
class Expansion {
 public:
  explicit Expansion(const std::string& location) {
    if (location == kStandardInput) {
      files_.push_back({location});
      if (::fstat(STDIN_FILENO, &files_.back().status) != 0) throw_errno("read", "standard input");
    } else if (is_glob(location) && !status_of(location)) {
      match("", split(location, "/"));
    } else {
      add(location, /*named=*/true);
    }
  }

  std::vector<FoundFile> sorted_files() && {
    std::ranges::sort(files_, {}, &FoundFile::path);
    return std::move(files_);
  }

 private:
  /// A pipe or device counts only if it was `named`: one that lies in a folder may never end.
  void add(const std::string& path, bool named) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) {
      if (errno == ENOENT && !named) return;  // It was moved away since its folder was listed.
      throw_errno("open", path);
    }
    const bool is_link = S_ISLNK(status.st_mode);
    if (is_link && ::stat(path.c_str(), &status) != 0) throw_errno("open", path);
    if (S_ISDIR(status.st_mode)) {
      if (folders_.emplace(status).second) add_folder(path.ends_with('/') ? path : path + '/');
    } else if (named || S_ISREG(status.st_mode)) {
      files_.push_back({path, status, is_link});
    }
  }

  void add_folder(const std::string& folder) {
    list_folder(folder, [&](const std::string& name, const auto& /*entry*/) {
      if (!is_hidden(name)) add(folder + name, /*named=*/false);
    });
  }

  /// Adds what the rest of a glob, cut at its slashes, matches below `folder`.
  void match(const std::string& folder, std::span<const std::string_view> parts) {
    const std::string part(parts.front());
    const auto rest = parts.subspan(1);
    if (part == "**") {
      match_any_depth(folder, parts);
    } else if (!is_glob(part) || status_of(folder + part)) {
      if (folder.empty() && part.empty()) {
        match("/", rest);
      } else if (status_of(folder + part)) {
        follow(folder + part, rest);
      }
    } else {
      // A closing `*` means the whole folder, and so leaves out `_SUCCESS` as a folder does.
      const bool whole_folder = part == "*" && rest.empty();
      list_folder(folder, [&](const std::string& name, const auto& /*entry*/) {
        if (whole_folder && is_hidden(name)) return;
        if (matches_glob(part, name)) follow(folder + name, rest);
      });
    }
  }

  void match_any_depth(const std::string& folder, std::span<const std::string_view> parts) {
    if (parts.size() == 1) return add_folder(folder);
    // Several `**` reach one folder by many routes.
    if (!searched_.emplace(folder, parts.size()).second) return;
    match(folder, parts.subspan(1));
    list_folder(folder, [&](const std::string& name, const auto& entry) {
      std::error_code ignored;
      if (!is_hidden(name) && !entry.is_symlink(ignored) && entry.is_directory(ignored)) {
        match_any_depth(folder + name + '/', parts);
      }
    });
  }

  void follow(const std::string& path, std::span<const std::string_view> rest) {
    if (rest.empty()) {
      add(path, /*named=*/false);
    } else if (const auto status = status_of(path); status && S_ISDIR(status->st_mode)) {
      match(path + '/', rest);
    }
  }

  std::vector<FoundFile> files_;
  std::set<FileIdentity> folders_;  ///< Links can lead in a circle.
  std::set<std::pair<std::string, std::size_t>> searched_;
};

bool lies_below(const std::string& file, FileIdentity folder) {
  std::error_code failure;
  // A link in the folder would go with it, and so would the target of a link from outside.
  for (auto path :
       {std::filesystem::weakly_canonical(std::filesystem::absolute(file).parent_path(), failure),
        std::filesystem::canonical(file, failure)}) {
    for (; path.has_relative_path(); path = path.parent_path()) {
      const auto status = status_of(path);
      if (status && FileIdentity(*status) == folder) return true;
    }
  }
  return false;
}

[[noreturn]] void fail_to_find(const std::string& location) {
  throw Error(ErrorKind::kIo, "no files found at " + visible(location), {.file = location});
}

[[noreturn]] void fail_as_input(const std::string& output, const Input& input) {
  throw Error(ErrorKind::kUsage,
              "writing " + visible(output) + " would replace the input " + visible(input.name()) +
                  "; choose another output",
              {.file = output});
}

/// The same for the spellings of one remote file, as far as they show it.
std::string remote_identity(const std::string& location) {
  const Url url(location);
  if (url.scheme.starts_with("s3")) return "s3://" + url.host + '/' + url.path;
  // A cluster goes by many names, so only the path counts.
  return (url.scheme.ends_with("hdfs") ? "hdfs" : url.scheme) +
         std::filesystem::path('/' + url.path).lexically_normal().string();
}

}  // namespace

bool is_glob(std::string_view text) { return text.find_first_of("*?[") != std::string_view::npos; }
bool is_hidden(std::string_view name) {
  // `_k=1` is a partition's folder.
  return name.starts_with('.') ||
         (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

bool matches_glob(const std::string& glob, const std::string& name) {
  return ::fnmatch(glob.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

Inputs find_inputs(std::span<const std::string> locations) {
  return find_inputs(locations, nullptr);
}

Inputs find_inputs(std::span<const std::string> locations, const Control* control) {
  Inputs inputs;
  std::set<std::pair<FileIdentity, std::string>> seen;
  std::set<std::string> seen_urls;
  for (const std::string& location : locations) {
    if (is_remote(location)) {
      const Inputs objects = remote::find_objects(location, control);
      if (objects.empty()) fail_to_find(shown_location(location));
      const Url url(location);  // One path may be another file for another user or query.
      for (const auto& object : objects) {
        if (seen_urls.insert(url.user + '@' + object->name() + '?' + url.query).second) {
          inputs.push_back(object);
        }
      }
      continue;
    }
    const std::vector<FoundFile> files = Expansion(without_file_scheme(location)).sorted_files();
    if (files.empty()) fail_to_find(location);
    for (const FoundFile& file : files) {
      // Hard links stay apart: tools that save space make them of files that are merely equal.
      std::error_code ignored;
      const std::string link =
          file.status.st_nlink > 1 ? std::filesystem::canonical(file.path, ignored).string() : "";
      if (seen.emplace(FileIdentity(file.status), link).second) {
        const auto input = local_input(file.path, file.status);
        input->may_be_link = file.is_link;
        inputs.push_back(input);
      }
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
    return;
  }
  const auto status = status_of(without_file_scheme(path));
  if (!status || !(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode))) return;
  const FileIdentity output(*status);
  // One file answers for its neighbours, unless they are links.
  std::set<std::string_view> folders;
  for (const auto& input : inputs) {
    const auto* local = dynamic_cast<const LocalInput*>(input.get());
    if (local == nullptr) continue;
    const std::string_view name = local->name();
    const bool is_answered =
        !local->may_be_link && !folders.insert(name.substr(0, name.rfind('/') + 1)).second;
    if (local->identity() == output ||
        (S_ISDIR(status->st_mode) && !is_answered && status_of(local->name()) &&
         lies_below(local->name(), output))) {
      fail_as_input(path, *local);
    }
  }
}

}  // namespace cleave
