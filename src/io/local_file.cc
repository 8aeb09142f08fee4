#include "io/local_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/strings.h"
#include "io/descriptor.h"
#include "io/stored_bytes.h"

namespace cleave {
namespace {

std::string name_of_path(const std::string& path) {
  return path == kStandardInput ? "standard input" : path;
}

Descriptor open_path(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe waits for its writer and cannot be interrupted.
  Descriptor file(path == kStandardInput ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                         : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.is_open()) throw_errno("open", name_of_path(path));
  return file;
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

class RegularFile final : public LocalInput {
 public:
  RegularFile(std::string path, const struct stat& status)
      : LocalInput(name_of_path(path), status), path_(std::move(path)) {
    // The shell may have read some of a redirected file already.
    const off_t position = path_ == kStandardInput ? ::lseek(STDIN_FILENO, 0, SEEK_CUR) : 0;
    start_ = static_cast<std::uint64_t>(std::clamp<off_t>(position, 0, status.st_size));
    size_ = static_cast<std::uint64_t>(status.st_size) - start_;
  }

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override { return size_; }

  [[nodiscard]] std::unique_ptr<Text> open(const OpenOptions& options) override {
    Descriptor file = open_path(path_);
    struct stat status{};
    if (::fstat(file.number(), &status) != 0) throw_errno("open", name());
    if (FileIdentity(status) != identity()) {
      throw Error(ErrorKind::kIo,
                  visible(name()) + " was replaced while it was being read; try again",
                  {.file = name()});
    }
    return open_text(name(), std::make_unique<FileBytes>(name(), std::move(file), start_, size_),
                     options);
  }

 private:
  std::string path_;
  std::uint64_t start_;
  std::uint64_t size_;
};

}  // namespace

std::shared_ptr<LocalInput> local_input(const std::string& path, const struct stat& status) {
  return std::make_shared<RegularFile>(path, status);
}

}  // namespace cleave
