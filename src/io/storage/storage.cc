#include "io/storage/storage.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>

#include "core/arrow_check.h"
#include "core/error.h"
#include "core/pipeline.h"
#include "io/storage/file_lock.h"
#include "io/storage/output.h"
#include "io/url.h"
#include "table/model/upkeep.h"
#include "write/table_folder.h"

namespace cleave {
namespace {

constexpr std::size_t kRequestsAtOnce = 16;

class LockedWorkplace final : public Workplace {
 public:
  LockedWorkplace(const std::string& own_folder, FileOps& files, const Control* control)
      : folder_(own_folder + "/staging"), files_(files) {
    files.make_folder(own_folder);
    lock_ = FileLock::wait_for(own_folder + "/lock", control);
    files.remove(folder_);
    files.make_folder(folder_);
  }
  LockedWorkplace(const LockedWorkplace&) = delete;
  LockedWorkplace& operator=(const LockedWorkplace&) = delete;

  ~LockedWorkplace() override {
    try {
      files_.remove(folder_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run clears up
    }
  }

  [[nodiscard]] const std::string& folder() const override { return folder_; }
  [[nodiscard]] FileOps& files() override { return files_; }

 private:
  std::string folder_;
  FileOps& files_;
  std::unique_ptr<FileLock> lock_;
};

class LocalStorage final : public Storage {
 public:
  LocalStorage(std::string root, const Control* control, FileOps* files)
      : root_(std::move(root)),
        control_(control),
        files_(files != nullptr ? *files : real_files_) {}

  [[nodiscard]] const std::string& root() const override { return root_; }
  [[nodiscard]] bool is_local() const override { return true; }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder,
                                              const std::string& first) const override {
    const Tree tree = list_tree(at(folder), false, first);
    std::vector<std::string> names(tree.folders.begin(), tree.folders.end());
    for (const auto& [name, inode] : tree.files) names.push_back(name);
    return names;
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
    constexpr std::uint64_t kBlockBytes = 128 << 10;  // Stays in the cache from copy to use.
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

  [[nodiscard]] std::unique_ptr<Workplace> open_workplace() override {
    return std::make_unique<LockedWorkplace>(at(kOwnFolder), files_, control_);
  }

  // A link, unlike a rename, fails if its name is taken, also on NFS.
  bool put_if_absent(const std::string& path, std::string_view bytes) override {
    const std::string target = at(path);
    const std::string folder(parent_of(target));
    const std::string draft = hidden_sibling(target);
    files_.make_folder(folder);
    files_.write(draft, bytes);
    files_.sync(std::array{draft});
    try {
      files_.link(draft, target);
    } catch (const Error&) {
      files_.remove(draft);
      if (path_exists(target)) return false;
      throw;
    }
    files_.remove(draft);
    files_.sync(std::array{folder, std::string(parent_of(folder))});
    return true;
  }

  void put(const std::string& path, std::string_view bytes) override {
    const auto output = open_output(at(path));
    output->append(bytes);
    output->finish();
  }

  void put_files(std::span<const Upload> uploads) override {
    std::set<std::string> folders = {at(".."), root_, at(kOwnFolder)};
    for (const auto& [source, path, is_in_storage] : uploads) {
      files_.make_folder(at(parent_of(path)));
      files_.link(source, at(path));
      for (auto folder = parent_of(path); !folder.empty(); folder = parent_of(folder)) {
        folders.insert(at(folder));
      }
    }
    files_.sync(std::vector(folders.begin(), folders.end()));
  }

  void remove(const std::string& path) override { files_.remove(at(path)); }
  void remove_folder(const std::string& path) override { remove(path); }

 private:
  std::string root_;
  const Control* control_;
  FileOps real_files_;
  FileOps& files_;
};

}  // namespace

std::string Storage::at(std::string_view path) const {
  return root().empty() ? std::string(path) : fmt::format("{}/{}", root(), path);
}

std::shared_ptr<arrow::io::RandomAccessFile> Storage::open(const std::string& path) const {
  if (is_local()) return unwrap(arrow::io::ReadableFile::Open(at(path)));
  return std::make_shared<arrow::io::BufferReader>(
      arrow::Buffer::FromString(get(path).value_or("")));
}

void Storage::for_each(std::size_t count, const std::function<void(std::size_t)>& work) const {
  const std::size_t threads = is_local() ? 1 : std::clamp<std::size_t>(count, 1, kRequestsAtOnce);
  parallel_for(static_cast<unsigned>(threads), count, work);
}

std::unique_ptr<Storage> open_storage(const std::string& location, const Control* control,
                                      FileOps* files) {
  if (is_remote(location)) return remote_storage(location, control);
  return std::make_unique<LocalStorage>(real_folder(location), control, files);
}

Storage& local_disk() {
  static LocalStorage disk("", nullptr, nullptr);
  return disk;
}

}  // namespace cleave
