// A table's files on a local disk.
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>

#include "core/error.h"
#include "io/local/real_path.h"
#include "io/storage/file_lock.h"
#include "io/storage/output.h"
#include "io/storage/storage.h"
#include "io/url.h"

namespace cleave {
namespace {

class LockedWorkFolder final : public WorkFolder {
 public:
  LockedWorkFolder(const std::string& own_folder, FileOps& files, const Control* control)
      : path_(own_folder + "/staging"), files_(files) {
    files.make_folder(own_folder);
    lock_ = FileLock::wait_for(own_folder + "/lock", control);
    files.remove(path_);
    files.make_folder(path_);
  }

  ~LockedWorkFolder() override {
    try {
      files_.remove(path_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run clears up
    }
  }

  [[nodiscard]] const std::string& path() const override { return path_; }

 private:
  std::string path_;
  FileOps& files_;
  std::unique_ptr<FileLock> lock_;
};

FileOps& real_files() {
  static FileOps files;
  return files;
}

class LocalStorage final : public Storage {
 public:
  LocalStorage(std::string root, const Control* control, FileOps* files)
      : Storage(std::move(root), control, files != nullptr ? *files : real_files()) {}

  [[nodiscard]] bool is_local() const override { return true; }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder,
                                              const std::string& first) const override {
    const Tree tree = list_tree(at(folder), false, first);
    std::vector<std::string> names(tree.folders.begin(), tree.folders.end());
    for (const auto& [name, inode] : tree.files) names.push_back(name);
    return names;
  }

  [[nodiscard]] std::vector<FolderEntry> entries(const std::string& folder) const override {
    const Tree tree = list_tree(at(folder), false);
    std::vector<FolderEntry> found;
    for (const std::string& name : tree.folders) found.push_back({name});
    for (const auto& [name, inode] : tree.files) {
      if (const auto size = size_of(path_in(folder, name))) found.push_back({name, size});
    }
    return found;
  }

  [[nodiscard]] std::optional<std::uint64_t> size_of(const std::string& path) const override {
    struct stat status{};
    if (stat(at(path).c_str(), &status) == 0) return status.st_size;
    if (errno != ENOENT && errno != ENOTDIR) throw_errno("read", at(path));
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> get(const std::string& path) const override {
    return read_whole_file(at(path));
  }

  bool read(const std::string& path,
            const std::function<void(std::string_view)>& take) const override {
    constexpr std::uint64_t kBlockBytes = 128 << 10;  // Small enough to stay in the CPU's cache.
    const std::optional<std::uint64_t> size = size_of(path);
    if (!size) return false;
    const std::string name = at(path);
    const Descriptor file = open_file(name, O_RDONLY);
    std::vector<char> block(std::min(*size, kBlockBytes));
    for (std::uint64_t offset = 0; offset < *size;) {
      const std::size_t count = file.read_some(offset, block, name);
      take({block.data(), count});
      offset += count;
    }
    return true;
  }

  [[nodiscard]] std::unique_ptr<WorkFolder> open_work_folder() override {
    return std::make_unique<LockedWorkFolder>(at(kOwnFolder), files_, control_);
  }

  // A link, unlike a rename, fails if its name is taken, also on NFS.
  bool put_if_absent(const std::string& path, std::string_view bytes) override {
    const std::string target = at(path);
    const std::string folder(parent_of(target));
    const std::string temporary = hidden_sibling(target);
    files_.make_folder(folder);
    files_.write(temporary, bytes);
    files_.sync(std::array{temporary});
    try {
      files_.link(temporary, target);
    } catch (const Error&) {
      files_.remove(temporary);
      if (path_exists(target)) return false;
      throw;
    }
    files_.remove(temporary);
    files_.sync(std::array{folder, std::string(parent_of(folder))});
    return true;
  }

  void put(const std::string& path, std::string_view bytes) override {
    const auto output = open_output(at(path));
    output->append(bytes);
    output->finish();
  }

  void replace(const std::string& path, std::string_view bytes) override {
    const std::string temporary = hidden_sibling(at(path));
    files_.write(temporary, bytes);
    files_.sync(std::array{temporary});
    files_.rename(temporary, at(path));
  }

  void put_files(std::span<const Upload> uploads) override {
    std::set<std::string> folders = {at(".."), root_, at(kOwnFolder)};
    for (const auto& [source, path, is_in_storage] : uploads) {
      files_.make_folder(at(parent_of(path)));
      files_.link(source, at(path));
      add_folders_above(path, folders);
    }
    files_.sync(std::vector(folders.begin(), folders.end()));
  }

  void move(const std::string& from, const std::string& to) override {
    files_.make_folder(at(parent_of(to)));
    files_.rename(at(from), at(to));
    std::set<std::string> folders = {root_, at(parent_of(from))};
    add_folders_above(to, folders);
    files_.sync(std::vector(folders.begin(), folders.end()));
  }

  void remove(const std::string& path) override { files_.remove(at(path)); }
  void remove_folder(const std::string& path) override { remove(path); }

 private:
  void add_folders_above(std::string_view path, std::set<std::string>& folders) const {
    for (auto folder = parent_of(path); !folder.empty(); folder = parent_of(folder))
      folders.insert(at(folder));
  }
};

}  // namespace

std::unique_ptr<Storage> open_storage(const std::string& location, const Control* control,
                                      FileOps* files) {
  if (is_remote(location)) return remote_storage(location, control);
  if (location.empty()) throw Error(ErrorKind::kUsage, "the table's name is empty");
  std::error_code fault;
  const auto real = real_path(without_file_scheme(location), fault);
  if (fault) throw_fault("open", location, fault);
  if (!real.has_filename()) throw Error(ErrorKind::kUsage, "the root folder cannot be a table");
  return std::make_unique<LocalStorage>(real, control, files);
}

Storage& local_disk() {
  static LocalStorage disk("", nullptr, nullptr);
  return disk;
}

}  // namespace cleave
