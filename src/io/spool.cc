#include "io/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>

#include "core/environment.h"
#include "core/strings.h"
#include "io/descriptor.h"

namespace cleave {
namespace {

/// Keeps what a stream has delivered: the start in memory, and the rest in a file with no name.
class SpooledInput final : public Input, public std::enable_shared_from_this<SpooledInput> {
 public:
  SpooledInput(std::string name, ReadStream read)
      : Input(std::move(name)), read_(std::move(read)) {}

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override { return std::nullopt; }
  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& options) override {
    const std::scoped_lock lock(mutex_);
    const bool has_all = ended_ && kept_ == received_;
    return std::make_unique<Pass>(shared_from_this(), has_all ? std::optional(kept_) : std::nullopt,
                                  options);
  }

 private:
  class Pass final : public StoredBytes {
   public:
    Pass(std::shared_ptr<SpooledInput> input, std::optional<std::uint64_t> size,
         OpenOptions options)
        : input_(std::move(input)), size_(size), options_(std::move(options)) {}

    std::size_t read_some(std::uint64_t offset, std::span<char> out) override {
      return input_->read_some(offset, out, options_.may_reopen, options_.control);
    }

    [[nodiscard]] std::optional<std::uint64_t> size() const override { return size_; }

   private:
    std::shared_ptr<SpooledInput> input_;
    std::optional<std::uint64_t> size_;
    OpenOptions options_;
  };

  static constexpr std::size_t kMostInMemory = std::size_t{1} << 20;

  std::size_t read_some(std::uint64_t offset, std::span<char> out, bool keep,
                        const Control* control) {
    std::unique_lock lock(mutex_);
    if (offset >= kept_) return receive(offset, out, keep, control);
    if (offset < in_memory_.size()) return in_memory_.copy(out.data(), out.size(), offset);
    const auto wanted = out.first(std::min<std::uint64_t>(out.size(), kept_ - offset));
    const std::uint64_t position = offset - in_memory_.size();
    lock.unlock();
    return file_.read_some(position, wanted, name());
  }

  std::size_t receive(std::uint64_t offset, std::span<char> out, bool keep,
                      const Control* control) {
    if (failure_) std::rethrow_exception(failure_);
    if (offset < received_) {
      throw Error(ErrorKind::kIo,
                  visible(name()) + " cannot be read a second time; save it to a file first",
                  {.file = name()});
    }
    if (ended_) return 0;
    try {
      if (control != nullptr) control->throw_if_cancelled();
      const std::size_t count = read_(out, control);
      if (keep && kept_ == received_) append(out.first(count));
      received_ += count;
      ended_ = count == 0;
      return count;
    } catch (...) {
      // Bytes may have been lost, so a later pass must not go on from here.
      failure_ = std::current_exception();
      throw;
    }
  }

  void append(std::span<const char> bytes) {
    if (!file_.is_open() && in_memory_.size() + bytes.size() <= kMostInMemory) {
      in_memory_.append(bytes.data(), bytes.size());
      kept_ += bytes.size();
      return;
    }
    if (!file_.is_open()) {
      std::string path = temporary_pattern();
      file_ = Descriptor(::mkostemp(path.data(), O_CLOEXEC));
      if (!file_.is_open() || ::unlink(path.c_str()) != 0) fail_to_keep();
    }
    while (!bytes.empty()) {
      const ssize_t count = ::write(file_.number(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_to_keep();
      bytes = bytes.subspan(static_cast<std::size_t>(count));
      kept_ += static_cast<std::uint64_t>(count);
    }
  }

  [[noreturn]] void fail_to_keep() const {
    const int cause = errno;
    const std::string action = "use " + visible(temporary_folder()) +
                               " (TMPDIR names another folder) for a temporary copy of";
    errno = cause;
    throw_errno(action, name());
  }

  ReadStream read_;
  std::mutex mutex_;
  std::string in_memory_;
  Descriptor file_;
  std::uint64_t kept_ = 0;
  std::uint64_t received_ = 0;
  bool ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::shared_ptr<Input> stream_input(std::string name, ReadStream read) {
  return std::make_shared<SpooledInput>(std::move(name), std::move(read));
}

}  // namespace cleave
