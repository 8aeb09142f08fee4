#include "io/remote/sparse_input.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "io/remote/remote_input.h"

namespace cleave::remote {
namespace {

class SparseText final : public Text {
 public:
  SparseText(RemoteFile file, const Control* control) : file_(std::move(file)), control_(control) {}

  std::size_t read_at(std::uint64_t offset, std::span<char> out) override {
    const std::scoped_lock lock(mutex_);
    std::size_t filled = 0;
    while (filled < out.size() && offset + filled < file_size()) {
      const Window& window = window_at(offset + filled, out.size() - filled);
      filled += window.bytes.copy(out.data() + filled, out.size() - filled,
                                  offset + filled - window.offset);
    }
    return filled;
  }

  SourceBytes source_of(std::uint64_t begin, std::uint64_t end) override {
    std::string bytes(end - begin, '\0');
    bytes.resize(read_at(begin, bytes));
    return {begin, std::move(bytes)};
  }

  [[nodiscard]] bool seekable() const override { return true; }
  [[nodiscard]] std::optional<std::uint64_t> size() const override { return file_size(); }
  void release(std::uint64_t /*offset*/) override {}
  [[nodiscard]] std::uint64_t stored_bytes_before(std::uint64_t offset) const override {
    return offset;
  }
  [[nodiscard]] std::string encoding() const override { return "UTF-8"; }
  [[nodiscard]] std::string compression() const override { return ""; }
  [[nodiscard]] bool has_byte_order_mark() const override { return false; }

 private:
  struct Window {
    std::uint64_t offset = 0;
    std::string bytes;
    std::uint64_t run = 0;  ///< The bytes that were read in a row, up to the end of these.

    [[nodiscard]] std::uint64_t end() const { return offset + bytes.size(); }
  };

  /// Fewer bytes take a request just as long.
  static constexpr std::uint64_t kFewestBytes = 32 << 10;
  static constexpr std::uint64_t kMostBytesAhead = 4 << 20;
  static constexpr std::uint64_t kMostBytesKept = 64 << 20;

  [[nodiscard]] std::uint64_t file_size() const { return file_.object.size.value_or(0); }

  // A reader goes through several columns side by side. The further it has come in one, the more of
  // it is fetched ahead, so at most a fifth of the bytes are fetched for nothing.
  const Window& window_at(std::uint64_t offset, std::uint64_t count) {
    const auto found = std::ranges::find_if(
        windows_, [&](const Window& one) { return one.offset <= offset && offset < one.end(); });
    if (found != windows_.end()) return *found;
    const auto before = std::ranges::find(windows_, offset, &Window::end);
    const std::uint64_t run = before == windows_.end() ? 0 : before->run;
    const std::uint64_t wanted =
        std::max({count, kFewestBytes, std::min(run / 4, kMostBytesAhead)});
    const std::uint64_t end = std::min(offset + wanted, file_size());
    offset = std::min(offset, end - std::min(end, kFewestBytes));  // A footer is read backwards.
    while (kept_bytes_ > kMostBytesKept) {
      kept_bytes_ -= windows_.back().bytes.size();
      windows_.pop_back();
    }
    kept_bytes_ += end - offset;
    return windows_.emplace_front(offset,
                                  file_.store->read(file_.object, offset, end - offset, control_),
                                  run + end - offset);
  }

  const RemoteFile file_;
  const Control* const control_;
  std::mutex mutex_;
  std::list<Window> windows_;  ///< The latest first.
  std::uint64_t kept_bytes_ = 0;
};

class SparseInput final : public Input {
 public:
  SparseInput(std::shared_ptr<Input> whole, RemoteFile file)
      : Input(whole->name()), whole_(std::move(whole)), file_(std::move(file)) {}

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override {
    return file_.object.size;
  }
  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& options) override {
    return whole_->open_stored(options);
  }
  [[nodiscard]] std::unique_ptr<Text> open(const OpenOptions& options) override {
    return std::make_unique<SparseText>(file_, options.control);
  }

 private:
  std::shared_ptr<Input> whole_;
  RemoteFile file_;
};

}  // namespace

std::shared_ptr<Input> sparse_input(const std::shared_ptr<Input>& input) {
  std::optional<RemoteFile> file = remote_file_of(*input);
  if (!file || !file->object.size) return input;
  return std::make_shared<SparseInput>(input, std::move(*file));
}

}  // namespace cleave::remote
