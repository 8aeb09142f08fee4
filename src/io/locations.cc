#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>
#include <utility>

#include "core/strings.h"
#include "io/descriptor.h"
#include "io/input.h"
#include "io/local_file.h"

namespace cleave {
namespace {

struct FoundFile {
  std::string path;
  struct stat status{};
};

std::optional<struct stat> status_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

bool is_glob(std::string_view text) { return text.find_first_of("*?[") != std::string_view::npos; }
bool is_hidden(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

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
    const auto status = status_of(path);
    if (!status) throw_errno("open", path);
    if (S_ISDIR(status->st_mode)) {
      if (folders_.emplace(*status).second) add_folder(path.ends_with('/') ? path : path + '/');
    } else if (named || S_ISREG(status->st_mode)) {
      files_.push_back({path, *status});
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
        if (::fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0) follow(folder + name, rest);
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

}  // namespace

Inputs find_inputs(std::span<const std::string> locations) {
  Inputs inputs;
  std::set<std::pair<FileIdentity, std::string>> seen;
  for (const std::string& location : locations) {
    const std::vector<FoundFile> files = Expansion(location).sorted_files();
    if (files.empty()) {
      throw Error(ErrorKind::kIo, "no files found at " + visible(location), {.file = location});
    }
    for (const FoundFile& file : files) {
      // Hard links stay apart: tools that save space make them of files that are merely equal.
      std::error_code ignored;
      const std::string link =
          file.status.st_nlink > 1 ? std::filesystem::canonical(file.path, ignored).string() : "";
      if (seen.emplace(FileIdentity(file.status), link).second) {
        inputs.push_back(local_input(file.path, file.status));
      }
    }
  }
  return inputs;
}

void refuse_to_replace_input(const std::string& path, const Inputs& inputs) {
  const auto status = status_of(path);
  if (!status || !(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode))) return;
  const FileIdentity output(*status);
  for (const auto& input : inputs) {
    const auto* local = dynamic_cast<const LocalInput*>(input.get());
    if (local == nullptr) continue;
    if (local->identity() == output || (S_ISDIR(status->st_mode) && status_of(local->name()) &&
                                        lies_below(local->name(), output))) {
      throw Error(ErrorKind::kUsage,
                  "writing " + visible(path) + " would replace the input " +
                      visible(local->name()) + "; choose another output",
                  {.file = path});
    }
  }
}

}  // namespace cleave
