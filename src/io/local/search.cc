// Expands local globs and folders.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>

#include "core/strings.h"
#include "io/descriptor.h"
#include "io/glob.h"
#include "io/local/local_input.h"

namespace cleave {
namespace {

std::optional<struct stat> status_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

/// Calls `visit(name, entry)` for each entry of `folder`, which is empty or ends with a slash.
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
class LocalSearch {
 public:
  LocalSearch(const std::string& location, const EntryFilter& takes) : takes_(takes) {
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
  [[nodiscard]] bool takes(const std::string& path) const { return !takes_ || takes_(path, false); }

  /// A pipe or device counts only if the user `named` it, since one in a folder may never end.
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
      if (!is_hidden(name) && takes(folder + name)) add(folder + name, /*named=*/false);
    });
  }

  /// Adds the files below `folder` that match `parts`, which is a glob split at its slashes.
  void match(const std::string& folder, std::span<const std::string_view> parts) {
    const std::string part(parts.front());
    const auto rest = parts.subspan(1);
    if (part == "**") {
      match_any_depth(folder, parts);
    } else if (folder.empty() && part.empty()) {
      match("/", rest);
    } else if (status_of(folder + part)) {
      follow(folder + part, rest);
    } else if (is_glob(part)) {
      // A final `*` means the whole folder, and so leaves out `_SUCCESS` as a folder does.
      const bool whole_folder = part == "*" && rest.empty();
      list_folder(folder, [&](const std::string& name, const auto& /*entry*/) {
        if (whole_folder && is_hidden(name)) return;
        if (matches_glob(part, name) && takes(folder + name)) follow(folder + name, rest);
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
      if (!is_hidden(name) && !entry.is_symlink(ignored) && entry.is_directory(ignored) &&
          takes(folder + name)) {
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

  const EntryFilter& takes_;
  std::vector<FoundFile> files_;
  std::set<FileIdentity> folders_;  ///< Those visited, since links can form a cycle.
  std::set<std::pair<std::string, std::size_t>> searched_;
};

bool lies_below(const std::string& file, FileIdentity folder) {
  std::error_code failure;
  // Replacing the folder would remove a link in it, and also the target of a link from outside.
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

std::vector<FoundFile> find_local_files(const std::string& location, const EntryFilter& takes) {
  return LocalSearch(location, takes).sorted_files();
}

const Input* find_input_within(const std::string& path, const Inputs& inputs) {
  const auto status = status_of(path);
  if (!status || !(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode))) return nullptr;
  const FileIdentity identity(*status);
  // The files of one folder have the same parents, so it is enough to check one, and every link.
  std::set<std::string_view> checked;
  for (const auto& input : inputs) {
    const LocalFile* file = input->local_file();
    if (file == nullptr) continue;
    const auto folder = std::string_view(file->path).substr(0, file->path.rfind('/') + 1);
    const bool needs_check = file->may_be_link || checked.insert(folder).second;
    if (file->identity == identity || (S_ISDIR(status->st_mode) && needs_check &&
                                       status_of(file->path) && lies_below(file->path, identity))) {
      return input.get();
    }
  }
  return nullptr;
}

}  // namespace cleave
