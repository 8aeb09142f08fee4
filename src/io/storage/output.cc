#include "io/storage/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <climits>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

#include "core/environment.h"
#include "core/strings.h"
#include "io/local/screen.h"
#include "io/remote/store.h"
#include "io/url.h"

namespace cleave {
namespace {

constexpr int kCancelCheckMilliseconds = 50;
constexpr int kMostLinks = 40;
constexpr int kPipeBytes = 1 << 20;
constexpr std::size_t kFewestPreallocatedBytes = 256 << 10;

std::string descriptor_path(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// Network file systems report a full disk only when a descriptor is closed.
bool flush_succeeds(const Descriptor& file) {
  return close(fcntl(file.number(), F_DUPFD_CLOEXEC, 0)) == 0;
}

bool is_on_ext4(const Descriptor& file) {
  struct statfs system{};
  return fstatfs(file.number(), &system) == 0 && system.f_type == EXT4_SUPER_MAGIC;
}

// Hadoop keeps a file's checksum beside it, and refuses to read the file once the two disagree.
void remove_hadoop_checksum(const std::filesystem::path& path) {
  constexpr std::string_view kMagic{"crc\0", 4};
  const auto checksum = folder_of(path) / fmt::format(".{}.crc", path.filename().string());
  const Descriptor file(open(checksum.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::string start(kMagic.size(), '-');
  if (file.is_open() && pread(file.number(), start.data(), start.size(), 0) > 0 &&
      start == kMagic) {
    unlink(checksum.c_str());
  }
}

/// An output that can be written at any offset. Used directly, it is /dev/null.
class SeekableOutput : public Output {
 public:
  [[nodiscard]] bool seekable() const override { return true; }
  void write_at(std::uint64_t /*offset*/, std::span<const std::string_view> /*pieces*/) override {}
};

/// A file without a name until `finish`, so that not even a killed process leaves it behind.
class FileOutput final : public SeekableOutput {
 public:
  FileOutput(std::string shown, std::string target, const struct stat* replaced)
      : shown_(std::move(shown)), target_(std::move(target)) {
    const mode_t mode = replaced != nullptr ? 0600 : 0666;
    file_ = Descriptor(open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
    if (file_.number() < 0 || access(descriptor_path(file_.number()).c_str(), F_OK) != 0) {
      const std::string name = hidden_sibling(target_);
      const int named = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
      require(named >= 0);
      file_ = Descriptor(named);
      temporary_ = name;
    }
    preallocates_ = is_on_ext4(file_);
    if (replaced != nullptr) copy_permissions(*replaced, file_);
  }

  ~FileOutput() override {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  // The pieces go out in one call, since long writes let the kernel cache the file in large pages.
  void write_at(std::uint64_t offset, std::span<const std::string_view> pieces) override {
    std::size_t total = 0;
    for (const std::string_view piece : pieces) total += piece.size();
    // ext4 writes a quarter faster into blocks that it has already set aside.
    if (preallocates_ && total >= kFewestPreallocatedBytes) {
      fallocate(file_.number(), 0, static_cast<off_t>(offset), static_cast<off_t>(total));
    }
    write_fully(file_, offset, pieces, shown_);
  }

  void truncate() override { require(ftruncate(file_.number(), 0) == 0); }

  void finish() override {
    require(flush_succeeds(file_));
    remove_hadoop_checksum(target_);
    if (temporary_.empty()) {
      if (link_as(target_)) return;
      require(errno == EEXIST);
      const std::string name = hidden_sibling(target_);
      require(link_as(name));
      temporary_ = name;
    }
    require(rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
  }

 private:
  void require(bool succeeded) const {
    if (!succeeded) fail_to_write(shown_, errno);
  }

  [[nodiscard]] bool link_as(const std::string& name) const {
    return linkat(AT_FDCWD, descriptor_path(file_.number()).c_str(), AT_FDCWD, name.c_str(),
                  AT_SYMLINK_FOLLOW) == 0;
  }

  std::string shown_;
  std::string target_;
  std::string temporary_;  // The file's name so far, if it has one.
  Descriptor file_;
  bool preallocates_ = false;
};

/// Gathers its bytes in a temporary file without a name, and uploads that in `finish`.
class RemoteOutput final : public SeekableOutput {
 public:
  RemoteOutput(const std::string& url, const Control* control)
      : store_(remote::open_writable_store(url)), path_(store_->start()), control_(control) {
    if (path_.empty() || path_.ends_with('/')) {
      store_->fail("write", path_, "it is a folder; name a file in it");
    }
    staged_ = temporary_pattern();
    file_ = Descriptor(mkostemp(staged_.data(), O_CLOEXEC));
    if (!file_.is_open() || unlink(staged_.c_str()) != 0) fail_to_write(staged_, errno);
  }

  void write_at(std::uint64_t offset, std::span<const std::string_view> pieces) override {
    write_fully(file_, offset, pieces, staged_);
  }

  void finish() override {
    store_->write(path_, {.file = file_.number(), .size = size()}, control_);
  }

 private:
  std::shared_ptr<remote::WritableStore> store_;
  std::string path_;
  const Control* control_;
  std::string staged_;
  Descriptor file_;
};

/// A pipe, a device or a descriptor that the process was given.
class StreamOutput final : public Output {
 public:
  StreamOutput(std::string shown, int descriptor, const Control* control)
      : shown_(std::move(shown)), stream_(descriptor), control_(control) {
    if (descriptor < 0) fail_to_write(shown_, errno);
    is_beside_stderr_ = shows_beside_stderr(descriptor);
    fcntl(descriptor, F_SETPIPE_SZ, kPipeBytes);
  }

  [[nodiscard]] bool seekable() const override { return false; }

  void write_at(std::uint64_t /*offset*/, std::span<const std::string_view> pieces) override {
    for (const std::string_view piece : pieces) send(piece);
  }

  void truncate() override { fail_to_write(shown_, ESPIPE); }

  void finish() override {
    if (!flush_succeeds(stream_)) fail_to_write(shown_, errno);
    stream_ = Descriptor();
  }

 private:
  void send(std::string_view bytes) {
    while (!bytes.empty()) {
      if (control_ != nullptr) control_->throw_if_cancelled();
      const ssize_t count = write(stream_.number(), bytes.data(), bytes.size());
      if (count >= 0) {
        if (is_beside_stderr_) note_shown(bytes.substr(0, count));
        bytes.remove_prefix(count);
        continue;
      }
      if (errno != EAGAIN && errno != EINTR) fail_to_write(shown_, errno);
      pollfd room{.fd = stream_.number(), .events = POLLOUT, .revents = 0};
      poll(&room, 1, kCancelCheckMilliseconds);
    }
  }

  std::string shown_;
  Descriptor stream_;
  const Control* control_;
  bool is_beside_stderr_ = false;
};

// The descriptor that a path such as /dev/fd/1 stands for.
std::optional<int> descriptor_named_by(const std::filesystem::path& path) {
  const std::string name = path.filename();
  int number = 0;
  const auto [end, fault] = std::from_chars(name.data(), name.data() + name.size(), number);
  std::error_code ignored;
  if (fault != std::errc() || *end != '\0' ||
      !std::filesystem::equivalent(folder_of(path), "/proc/self/fd", ignored)) {
    return std::nullopt;
  }
  return number;
}

// Stops at a link to a descriptor: with `>> log`, /dev/stdout must append, not replace the file.
std::filesystem::path follow_links(const std::string& shown) {
  std::filesystem::path path = shown;
  for (int hop = 0; hop < kMostLinks; ++hop) {
    std::error_code not_a_link;
    const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link || descriptor_named_by(path)) return path;
    path = path.parent_path() / next;
  }
  fail_to_write(shown, ELOOP);
}

// A pipe is reopened as non-blocking, so that a wait for it can be cancelled. Setting that flag on
// the given descriptor would affect the other processes that share it.
int borrow_descriptor(int number, const struct stat& status) {
  if (S_ISFIFO(status.st_mode) && (fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY) {
    const int own = open(descriptor_path(number).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (own >= 0) return own;
  }
  return fcntl(number, F_DUPFD_CLOEXEC, 0);
}

int open_in_place(const std::string& path, const struct stat& status, const Control* control) {
  while (true) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const bool lacks_reader = descriptor < 0 && errno == ENXIO && S_ISFIFO(status.st_mode);
    if (!lacks_reader) return descriptor;
    if (control != nullptr) control->throw_if_cancelled();
    poll(nullptr, 0, kCancelCheckMilliseconds);
  }
}

}  // namespace

std::unique_ptr<Output> open_output(const std::string& path, const Control* control) {
  if (path.empty()) throw Error(ErrorKind::kUsage, "the output's name is empty");
  if (is_remote(path)) return std::make_unique<RemoteOutput>(path, control);
  const std::string target = follow_links(without_file_scheme(path));
  const std::optional<int> given = path == "-" ? STDOUT_FILENO : descriptor_named_by(target);
  struct stat status{};
  if ((given ? fstat(*given, &status) : stat(target.c_str(), &status)) != 0) {
    if (given || errno != ENOENT) fail_to_write(path, errno);
    if (target.ends_with('/')) fail_to_write(path, EISDIR);
    return std::make_unique<FileOutput>(path, target, nullptr);
  }
  if (S_ISDIR(status.st_mode)) fail_to_write(path, EISDIR);
  if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3)) {
    return std::make_unique<SeekableOutput>();
  }
  if (given || !S_ISREG(status.st_mode)) {
    const int descriptor =
        given ? borrow_descriptor(*given, status) : open_in_place(target, status, control);
    return std::make_unique<StreamOutput>(path, descriptor, control);
  }
  if (faccessat(AT_FDCWD, target.c_str(), W_OK, AT_EACCESS) != 0) fail_to_write(path, errno);
  return std::make_unique<FileOutput>(path, target, &status);
}

std::uint64_t Placement::claim(std::span<const std::string_view> pieces) {
  offset_ = output_.size();
  for (const std::string_view piece : pieces) output_.reserve(piece.size());
  pending_.assign(pieces.begin(), pieces.end());
  if (!output_.seekable()) fill();
  return offset_;
}

// Only root may change a file's owner. If the group cannot be kept either, its permissions are
// dropped, so that the new group does not gain them.
void copy_permissions(const struct stat& old, const Descriptor& file) {
  const bool kept_group = fchown(file.number(), old.st_uid, old.st_gid) == 0 ||
                          fchown(file.number(), static_cast<uid_t>(-1), old.st_gid) == 0;
  fchmod(file.number(), old.st_mode & (kept_group ? 0777 : 0707));
}

void write_fully(const Descriptor& file, std::uint64_t offset,
                 std::span<const std::string_view> pieces, const std::string& path) {
  std::vector<iovec> all;
  for (const std::string_view piece : pieces) {
    if (!piece.empty()) all.push_back({const_cast<char*>(piece.data()), piece.size()});
  }
  for (std::span<iovec> rest = all; !rest.empty();) {
    const auto count = static_cast<int>(std::min<std::size_t>(rest.size(), IOV_MAX));
    const ssize_t written = pwritev(file.number(), rest.data(), count, static_cast<off_t>(offset));
    if (written < 0 && errno != EINTR) fail_to_write(path, errno);
    for (std::size_t left = std::max<ssize_t>(written, 0); left > 0;) {
      const std::size_t done = std::min(left, rest[0].iov_len);
      rest[0] = {static_cast<char*>(rest[0].iov_base) + done, rest[0].iov_len - done};
      if (rest[0].iov_len == 0) rest = rest.subspan(1);
      offset += done;
      left -= done;
    }
  }
}

void fail_to_write(const std::string& path, int code) {
  std::string cause = lower_case(std::generic_category().message(code));
  if (code == ENOENT) {
    cause =
        fmt::format("there is no folder '{}'; create it first", visible(folder_of(path).string()));
  }
  if (code == EISDIR) cause = "it is a folder; name a file in it, or use --partition-by";
  if (code == ENOSPC) cause = "the disk is full; free some space or write elsewhere";
  if (code == EPIPE) cause = "the pipe was closed by its reader";
  const std::string name = path == "-" ? "standard output" : fmt::format("'{}'", visible(path));
  throw Error(ErrorKind::kIo, fmt::format("cannot write {}: {}", name, cause), {.file = path});
}

std::string hidden_sibling(const std::string& path) {
  std::random_device random;
  return folder_of(path) / fmt::format(".cleave-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace cleave
