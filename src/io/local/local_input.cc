#include "io/local/local_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/strings.h"
#include "io/descriptor.h"
#include "io/spool.h"

namespace cleave {
namespace {

std::string name_of_path(const std::string& path) {
  return path == kStandardInput ? "standard input" : path;
}

Descriptor open_path(const std::string& path) {
  const bool is_open_already = path == kStandardInput || path == "/dev/stdin";
  // Without O_NONBLOCK, opening a named pipe waits for its writer and cannot be interrupted.
  Descriptor file(is_open_already ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.is_open()) throw_errno("open", name_of_path(path));
  return file;
}

std::size_t read_stream(const std::string& path, Descriptor& file, std::span<char> out,
                        const Control* control) {
  constexpr int kPollMilliseconds = 50;
  if (!file.is_open()) {
    file = open_path(path);
#ifdef F_SETPIPE_SZ
    // A larger pipe lets its writer run on while we parse. It does no harm if this fails.
    ::fcntl(file.number(), F_SETPIPE_SZ, 1 << 20);
#endif
  }
  while (true) {
    if (control != nullptr) control->throw_if_cancelled();
    pollfd request{.fd = file.number(), .events = POLLIN};
    const int ready = ::poll(&request, 1, kPollMilliseconds);
    if (ready == 0) continue;
    const ssize_t count = ready < 0 ? -1 : ::read(file.number(), out.data(), out.size());
    if (count == 0) file = Descriptor();
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR && errno != EAGAIN) throw_errno("read", name_of_path(path));
  }
}

class FileBytes final : public StoredBytes {
 public:
  FileBytes(std::string name, Descriptor file, std::uint64_t start, std::uint64_t size)
      : name_(std::move(name)), file_(std::move(file)), start_(start), size_(size) {}

  std::size_t read_some(std::uint64_t offset, std::span<char> out) override {
    if (offset >= size_) return 0;
    const std::size_t wanted = std::min<std::uint64_t>(out.size(), size_ - offset);
    return file_.read_some(start_ + offset, out.first(wanted), name_);
  }

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return size_; }

 private:
  std::string name_;
  Descriptor file_;
  std::uint64_t start_;
  std::uint64_t size_;
};

class LocalInput : public Input {
 public:
  explicit LocalInput(const FoundFile& found)
      : Input(name_of_path(found.path)),
        file_{found.path, FileIdentity(found.status), found.may_be_link} {}

  [[nodiscard]] const LocalFile* local_file() const final { return &file_; }
  [[nodiscard]] std::shared_ptr<Input> find_sibling(const std::string& name,
                                                    const Control* /*control*/) const final {
    return find_local_file(name);
  }

 protected:
  LocalFile file_;
};

class RegularFile final : public LocalInput {
 public:
  explicit RegularFile(const FoundFile& found)
      : LocalInput(found), modified_(found.status.st_mtim), changed_(found.status.st_ctim) {
    // The shell may have read some of a redirected file already.
    const off_t position = file_.path == kStandardInput ? ::lseek(STDIN_FILENO, 0, SEEK_CUR) : 0;
    start_ = static_cast<std::uint64_t>(std::clamp<off_t>(position, 0, found.status.st_size));
    size_ = static_cast<std::uint64_t>(found.status.st_size) - start_;
  }

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override { return size_; }

  [[nodiscard]] std::string stamp() const override {
    return std::to_string(modified_.tv_sec) + '.' + std::to_string(modified_.tv_nsec);
  }

  // The version is the ctime, which no program can set back. A file system that keeps it in whole
  // seconds is too coarse, and gives zero.
  [[nodiscard]] std::optional<FileStatus> file_status() const override {
    if (file_.path == kStandardInput) return std::nullopt;
    const auto since_1970 = [](timespec time) {
      return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    };
    return FileStatus{.version = changed_.tv_nsec == 0 ? 0 : since_1970(changed_).count(),
                      .modified = std::chrono::system_clock::time_point(
                          std::min(since_1970(modified_), since_1970(changed_)))};
  }

  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& /*options*/) override {
    Descriptor file = open_path(file_.path);
    struct stat status{};
    if (::fstat(file.number(), &status) != 0) throw_errno("open", name());
    if (FileIdentity(status) != file_.identity) {
      throw Error(ErrorKind::kIo,
                  visible(name()) + " was replaced while it was being read; try again",
                  {.file = name()});
    }
    return std::make_unique<FileBytes>(name(), std::move(file), start_, size_);
  }

 private:
  timespec modified_;
  timespec changed_;
  std::uint64_t start_;
  std::uint64_t size_;
};

/// A pipe, socket, terminal or device.
class StreamFile final : public LocalInput {
 public:
  explicit StreamFile(const FoundFile& found)
      : LocalInput(found),
        pipe_(stream_input(name(), [path = found.path, file = std::make_shared<Descriptor>()](
                                       std::span<char> out, const Control* control) {
          return read_stream(path, *file, out, control);
        })) {}

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override { return std::nullopt; }
  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& options) override {
    return pipe_->open_stored(options);
  }

 private:
  std::shared_ptr<Input> pipe_;
};

/// Files under /proc and /sys claim to hold nothing, or one page, whatever they hold.
bool has_made_up_size(const std::string& path, const struct stat& status) {
  if (status.st_blocks != 0 || (status.st_size != 0 && status.st_size != ::getpagesize())) {
    return false;
  }
  struct statvfs system{};
  return ::fstatvfs(open_path(path).number(), &system) == 0 && system.f_blocks == 0;
}

}  // namespace

std::shared_ptr<Input> local_input(const FoundFile& file) {
  if (S_ISREG(file.status.st_mode) && !has_made_up_size(file.path, file.status)) {
    return std::make_shared<RegularFile>(file);
  }
  return std::make_shared<StreamFile>(file);
}

std::shared_ptr<Input> find_local_file(const std::string& path) {
  FoundFile file{path};
  if (::stat(path.c_str(), &file.status) != 0 || !S_ISREG(file.status.st_mode)) return nullptr;
  return local_input(file);
}

}  // namespace cleave
