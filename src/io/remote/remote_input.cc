#include "io/remote/remote_input.h"

#include <algorithm>
#include <future>
#include <map>
#include <thread>

#include "io/spool.h"

namespace cleave::remote {
namespace {

/// Serves small reads from large blocks, which are fetched in parallel and ahead of each reader.
class BlockBytes final : public StoredBytes {
 public:
  BlockBytes(std::shared_ptr<Store> store, Object object, const Control* control)
      : store_(std::move(store)),
        object_(std::move(object)),
        size_(object_.size.value_or(0)),
        control_(control),
        fetched_((size_ + kBlockBytes - 1) / kBlockBytes) {}

  ~BlockBytes() override { closing_.cancelled = true; }

  std::size_t read_some(std::uint64_t offset, std::span<char> out) override {
    if (offset >= size_) return 0;
    const auto [start, bytes] = block_at(offset, out.size());
    while (bytes.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      if (control_ != nullptr) control_->throw_if_cancelled();
    }
    return bytes.get().copy(out.data(), out.size(), offset - start);
  }

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return size_; }

 private:
  using Bytes = std::shared_future<std::string>;

  struct Block {
    Bytes bytes;
    std::uint64_t last_use = 0;
  };

  using Extent = std::pair<std::uint64_t, std::uint64_t>;  ///< Offset and size.

  /// The range that one thread has read without seeking.
  struct SequentialRead {
    std::uint64_t begin = 0;
    std::uint64_t last = 0;
  };

  static constexpr std::uint64_t kBlockBytes = 4 << 20;
  static constexpr std::uint64_t kSampleBytes = 512 << 10;
  /// A thread that has read more than this without seeking is reading the file, not sampling it.
  static constexpr std::uint64_t kSequentialBytes = 3 * kSampleBytes;
  static constexpr std::size_t kBlocksAhead = 3;

  [[nodiscard]] Extent extent_at(std::uint64_t offset, std::uint64_t step) const {
    const std::uint64_t start = offset - offset % step;
    return {start, std::min(step, size_ - start)};
  }

  std::pair<std::uint64_t, Bytes> block_at(std::uint64_t offset, std::size_t count) {
    std::vector<Bytes> dropped;  // Destroying one waits for its fetch, so that follows the unlock.
    const std::scoped_lock lock(mutex_);
    SequentialRead& read = reads_[std::this_thread::get_id()];
    if (offset < read.begin || offset > read.last + kSampleBytes) read.begin = offset;
    read.last = offset + std::min<std::uint64_t>(count, kSampleBytes);
    // A reader that only samples the file gets small blocks, and none ahead.
    const bool is_sequential = read.last - read.begin > kSequentialBytes;
    Extent extent = extent_at(offset, kBlockBytes);
    if (!is_sequential && !blocks_.contains(extent)) extent = extent_at(offset, kSampleBytes);
    const Bytes wanted = use(extent);
    if (is_sequential) {
      const std::size_t index = offset / kBlockBytes;
      fetched_[index] = true;
      for (std::size_t next = index + 1; next <= index + kBlocksAhead && next < fetched_.size();
           ++next) {
        if (!fetched_[next]) use(extent_at(next * kBlockBytes, kBlockBytes));
        fetched_[next] = true;
      }
    }
    while (blocks_.size() > (kBlocksAhead + 2) * (reads_.size() + 1)) {
      const auto oldest = std::ranges::min_element(
          blocks_, {}, [](const auto& entry) { return entry.second.last_use; });
      dropped.push_back(std::move(oldest->second.bytes));
      blocks_.erase(oldest);
    }
    return {extent.first, wanted};
  }

  const Bytes& use(Extent extent) {
    Block& block = blocks_[extent];
    block.last_use = ++uses_;
    if (!block.bytes.valid()) {
      block.bytes = std::async(std::launch::async, [this, extent] {
        return store_->read(object_, extent.first, extent.second, &closing_);
      });
    }
    return block.bytes;
  }

  std::shared_ptr<Store> store_;
  Object object_;
  std::uint64_t size_;
  const Control* control_;
  Control closing_;
  std::mutex mutex_;
  std::vector<bool> fetched_;
  std::map<std::thread::id, SequentialRead> reads_;
  std::uint64_t uses_ = 0;
  std::map<Extent, Block> blocks_;  ///< Last, since its fetches use the members above.
};

/// One request for a whole file. It is retried only until its first bytes have been delivered.
class Download {
 public:
  Download(std::shared_ptr<Store> store, std::string path)
      : store_(std::move(store)), path_(std::move(path)) {}

  std::size_t read_some(std::span<char> out, const Control* control) {
    while (taken_ == bytes_.size() && !ended_) receive(control);
    const std::size_t count = bytes_.copy(out.data(), out.size(), taken_);
    taken_ += count;
    return count;
  }

 private:
  void receive(const Control* control) {
    if (!connection_) {
      connection_ = std::make_unique<Connection>();
      connection_->start(store_->request_for(path_));
    }
    const bool has_more = connection_->advance(control);
    Reply& reply = connection_->reply();
    if (reply.ok()) {
      bytes_ = std::exchange(reply.body, {});
      taken_ = 0;
      has_delivered_ = has_delivered_ || !bytes_.empty();
      ended_ = !has_more;
    } else if (has_delivered_ || !Store::is_transient(reply) || ++failures_ == Store::kAttempts) {
      store_->fail("read", path_, reply.cause());
    } else {
      back_off(failures_, control, reply.retry_after());
    }
    if (ended_ || !reply.ok()) connection_.reset();
  }

  std::shared_ptr<Store> store_;
  std::string path_;
  std::unique_ptr<Connection> connection_;
  std::string bytes_;
  std::size_t taken_ = 0;
  unsigned failures_ = 0;
  bool has_delivered_ = false;
  bool ended_ = false;
};

// FTP and SFTP give times in whole seconds, and most web servers derive their ETags from such a
// time. A file that was modified just now could change again and keep its stamp, so it gets zero.
std::int64_t version_of(const std::string& name, const Object& object) {
  constexpr std::chrono::seconds kCoarsestTick{2};
  const bool is_settled =
      object.modified && *object.modified + kCoarsestTick < std::chrono::system_clock::now();
  if (!object.size || !(is_settled || is_writable(name))) return 0;
  return static_cast<std::int64_t>(std::hash<std::string>()(object.stamp) >> 1 | 1);
}

class RemoteInput final : public Input {
 public:
  RemoteInput(std::shared_ptr<Store> store, Object object)
      : Input(store->name_of(object.path)),
        store_(std::move(store)),
        object_(std::move(object)),
        status_{version_of(name(), object_), object_.modified} {
    if (object_.size) return;
    download_ = stream_input(
        name(),
        std::bind_front(&Download::read_some, std::make_shared<Download>(store_, object_.path)));
  }

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override { return object_.size; }
  [[nodiscard]] std::string stamp() const override { return object_.stamp; }
  [[nodiscard]] RemoteFile file() const { return {store_, object_}; }
  [[nodiscard]] std::optional<FileStatus> file_status() const override { return status_; }

  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& options) override {
    if (download_) return download_->open_stored(options);
    return std::make_unique<BlockBytes>(store_, object_, options.control);
  }

  [[nodiscard]] std::shared_ptr<Input> find_sibling(const std::string& name,
                                                    const Control* control) const override {
    const std::string root = store_->name_of("");
    if (!name.starts_with(root)) return nullptr;
    std::optional<Object> object = store_->find(name.substr(root.size()), control);
    return object ? remote_input(store_, std::move(*object)) : nullptr;
  }

 private:
  std::shared_ptr<Store> store_;
  Object object_;
  FileStatus status_;
  std::shared_ptr<Input> download_;  ///< Set if the server does not serve ranges.
};

}  // namespace

std::shared_ptr<Input> remote_input(std::shared_ptr<Store> store, Object object) {
  return std::make_shared<RemoteInput>(std::move(store), std::move(object));
}

std::optional<RemoteFile> remote_file_of(const Input& input) {
  const auto* remote = dynamic_cast<const RemoteInput*>(&input);
  return remote == nullptr ? std::nullopt : std::optional(remote->file());
}

}  // namespace cleave::remote
