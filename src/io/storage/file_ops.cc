#include "io/storage/file_ops.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <vector>

#include "core/error.h"
#include "core/pipeline.h"
#include "core/strings.h"

namespace cleave {
namespace {

// Syncs wait for the disk, not the processor, and those that wait together share a journal commit.
constexpr unsigned kSyncThreads = 16;

[[noreturn]] void refuse_file_system(std::string_view lack, const std::string& path) {
  throw Error(ErrorKind::kIo,
              fmt::format("cannot publish atomically at '{}': {}. The table's folder and the one "
                          "that holds it must be on one local file system, such as ext4 or XFS",
                          visible(path), lack),
              {.file = path});
}

bool means_no_swap(int error) { return error == EINVAL || error == ENOSYS || error == EOPNOTSUPP; }

bool is_folder_entry(DIR* folder, const dirent& entry) {
  if (entry.d_type != DT_UNKNOWN) return entry.d_type == DT_DIR;
  struct stat status{};
  return fstatat(dirfd(folder), entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISDIR(status.st_mode);
}

void list_folder(const std::string& root, const std::string& prefix, std::string_view first,
                 Tree& tree, std::vector<std::string>& unlisted) {
  const std::string path = root + '/' + prefix;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder && errno == ENOENT) return;
  if (!folder) throw_errno("list", path);
  while (true) {
    errno = 0;
    const dirent* entry = readdir(folder.get());  // NOLINT(concurrency-mt-unsafe): own stream
    if (entry == nullptr && errno != 0) throw_errno("list", path);
    if (entry == nullptr) return;
    const std::string_view name = entry->d_name;
    if (name == "." || name == ".." || name < first) continue;
    if (is_folder_entry(folder.get(), *entry)) {
      unlisted.push_back(*tree.folders.insert(prefix + entry->d_name).first + '/');
    } else {
      tree.files.emplace(prefix + entry->d_name, entry->d_ino);
    }
  }
}

std::string attribute_of(const std::string& path, const char* name) {
  const ssize_t size = getxattr(path.c_str(), name, nullptr, 0);
  std::string value(std::max<ssize_t>(size, 0), '\0');
  if (size > 0 && getxattr(path.c_str(), name, value.data(), value.size()) != size) {
    throw_errno("read the access list of", path);
  }
  return value;
}

}  // namespace

void FileOps::make_folder(const std::string& path) {
  if (mkdir(path.c_str(), 0777) == 0) return;
  std::error_code fault;
  std::filesystem::create_directories(path, fault);
  if (fault) throw_fault("create", path, fault);
}

void FileOps::write(const std::string& path, std::string_view bytes) {
  write_file(path, O_TRUNC, bytes);
}

void FileOps::link(const std::string& from, const std::string& to) {
  if (linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), 0) == 0) return;
  if (errno == EXDEV || errno == EOPNOTSUPP || errno == EPERM) {
    refuse_file_system("a hard link to this file is not allowed", from);
  }
  throw_errno("link", from);
}

void FileOps::rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw_errno("create", to);
}

void FileOps::exchange(const std::string& one, const std::string& other) {
  if (renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0) return;
  if (means_no_swap(errno)) refuse_file_system("this file system cannot swap two folders", other);
  if (errno == EXDEV || errno == EBUSY) {
    refuse_file_system("the folder is a mount point or part of a read-only image", other);
  }
  throw_errno("replace", other);
}

void FileOps::remove(const std::string& path) {
  if (unlink(path.c_str()) == 0 || errno == ENOENT) return;
  std::error_code fault;
  std::filesystem::remove_all(path, fault);
  if (fault) throw_fault("remove", path, fault);
}

void FileOps::copy_access(const std::string& from, const std::string& to) {
  struct stat wanted{};
  struct stat present{};
  if (stat(from.c_str(), &wanted) != 0) throw_errno("read", from);
  if (stat(to.c_str(), &present) != 0) throw_errno("read", to);
  const auto require = [&](int result) {
    if (result != 0) throw_errno("give the table's permissions to", to);
  };
  // Only root may give a folder away; for anybody else the group is what matters.
  if ((wanted.st_uid != present.st_uid || wanted.st_gid != present.st_gid) &&
      chown(to.c_str(), wanted.st_uid, wanted.st_gid) != 0 && wanted.st_gid != present.st_gid) {
    require(chown(to.c_str(), static_cast<uid_t>(-1), wanted.st_gid));
  }
  for (const char* name : {"system.posix_acl_access", "system.posix_acl_default"}) {
    const std::string list = attribute_of(from, name);
    if (list == attribute_of(to, name)) continue;
    require(list.empty() ? removexattr(to.c_str(), name)
                         : setxattr(to.c_str(), name, list.data(), list.size(), 0));
  }
  const mode_t mode = wanted.st_mode | S_IRWXU;
  if (mode != present.st_mode) require(chmod(to.c_str(), mode & ALLPERMS));
}

void FileOps::sync(std::span<const std::string> paths) {
  const auto threads = static_cast<unsigned>(std::min<std::size_t>(paths.size(), kSyncThreads));
  parallel_for(std::max(threads, 1U), paths.size(), [&](std::size_t index) {
    const Descriptor file = open_file(paths[index], O_RDONLY);
    if (fsync(file.number()) != 0) throw_errno("sync", paths[index]);
  });
}

Tree list_tree(const std::string& root, bool recursive, std::string_view first) {
  Tree tree;
  std::vector<std::string> unlisted;
  list_folder(root, "", first, tree, unlisted);
  while (recursive && !unlisted.empty()) {
    const std::string prefix = std::move(unlisted.back());
    unlisted.pop_back();
    list_folder(root, prefix, "", tree, unlisted);
  }
  return tree;
}

bool path_exists(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) == 0) return true;
  if (errno != ENOENT && errno != ENOTDIR) throw_errno("read", path);
  return false;
}

std::optional<std::string> read_whole_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!file) throw_errno("read", path);
  std::string bytes;
  std::array<char, 1 << 14> block{};
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw_errno("read", path);
  }
  return bytes;
}

std::string path_in(std::string_view folder, std::string_view name) {
  return fmt::format("{}{}{}", folder, folder.empty() ? "" : "/", name);
}

// Only an attempt tells. If it fails for another reason, so will the table's first run.
bool can_swap_folders(const std::string& path) {
  std::string_view folder = parent_of(path);
  while (!folder.empty() && !path_exists(std::string(folder))) folder = parent_of(folder);
  std::string one = fmt::format("{}/.cleave-XXXXXX", folder);
  std::string other = one;
  const bool lacks_swap =
      mkdtemp(one.data()) != nullptr && mkdtemp(other.data()) != nullptr &&
      renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) != 0 &&
      means_no_swap(errno);
  rmdir(one.c_str());
  rmdir(other.c_str());
  return !lacks_swap;
}

std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

void throw_fault(std::string_view action, const std::string& path, std::error_code fault) {
  errno = fault.value();
  throw_errno(action, path);
}

Descriptor open_file(const std::string& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!file.is_open()) throw_errno("open", path);
  return file;
}

void write_file(const std::string& path, int flags, std::string_view bytes) {
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | flags);
  while (!bytes.empty()) {
    const ssize_t count = write(file.number(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw_errno("write", path);
    if (count > 0) bytes.remove_prefix(count);
  }
}

}  // namespace cleave
