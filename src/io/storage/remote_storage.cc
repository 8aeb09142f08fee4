// A table's files on S3 or HDFS.
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/strings.h"
#include "io/local/scratch_folder.h"
#include "io/remote/store.h"
#include "io/storage/storage.h"

namespace cleave {
namespace {

class ScratchWorkFolder final : public WorkFolder {
 public:
  [[nodiscard]] const std::string& path() const override { return scratch_.path(); }

 private:
  ScratchFolder scratch_;
};

// Local files are only on their way to the server, so they need not survive a power failure.
FileOps& unsynced_files() {
  static struct Unsynced final : FileOps {
    void sync(std::span<const std::string> /*paths*/) override {}
  } files;
  return files;
}

class RemoteStorage final : public Storage {
 public:
  RemoteStorage(const std::string& url, const Control* control)
      : Storage("", control, unsynced_files()),
        store_(remote::open_writable_store(url)),
        prefix_(store_->start()) {
    while (prefix_.ends_with('/')) prefix_.pop_back();
    if (prefix_.empty()) {
      throw Error(ErrorKind::kUsage, fmt::format("a table needs a folder of its own below {}",
                                                 visible(store_->name_of(""))));
    }
    root_ = store_->name_of(prefix_);
    prefix_ += '/';
  }

  [[nodiscard]] bool is_local() const override { return false; }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder,
                                              const std::string& first) const override {
    const auto entries =
        store_->list_from(folder.empty() ? prefix_ : prefix_ + folder + '/', first, control_);
    std::vector<std::string> names;
    if (!entries) return names;
    for (const remote::Entry& entry : *entries) {
      if (entry.name >= first) names.push_back(entry.name);
    }
    return names;
  }

  [[nodiscard]] std::vector<FolderEntry> entries(const std::string& folder) const override {
    const auto listed = store_->list(folder.empty() ? prefix_ : prefix_ + folder + '/', control_);
    std::vector<FolderEntry> found;
    if (!listed) return found;
    for (const remote::Entry& entry : *listed) {
      if (entry.may_be_folder) found.push_back({entry.name});
      if (entry.object) found.push_back({entry.name, entry.object->size.value_or(0)});
    }
    return found;
  }

  [[nodiscard]] std::optional<std::uint64_t> size_of(const std::string& path) const override {
    const auto object = store_->find(prefix_ + path, control_);
    return object ? std::optional(object->size.value_or(0)) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> get(const std::string& path) const override {
    return store_->get(prefix_ + path, control_);
  }

  bool read(const std::string& path,
            const std::function<void(std::string_view)>& take) const override {
    constexpr std::uint64_t kRangeBytes = 8 << 20;
    const auto object = store_->find(prefix_ + path, control_);
    if (!object) return false;
    const std::uint64_t size = object->size.value_or(0);
    for (std::uint64_t offset = 0; offset < size; offset += kRangeBytes) {
      take(store_->read(*object, offset, std::min(kRangeBytes, size - offset), control_));
    }
    return true;
  }

  // Some servers ignore the condition of a put, and would let two runs make the same version. Only
  // such a server lets one file be created twice.
  [[nodiscard]] std::unique_ptr<WorkFolder> open_work_folder() override {
    const std::string probe(kProbeFile);
    const auto create_probe = [&] { return put_if_absent(probe, random_uuid() + '\n'); };
    if (const bool was_missing = create_probe(); was_missing && create_probe()) {
      remove(probe);
      throw Error(ErrorKind::kUsage,
                  fmt::format("the server of '{}' ignores conditional puts (If-None-Match), so a "
                              "commit there would not be atomic; use a server that has them",
                              visible(root_)));
    }
    return std::make_unique<ScratchWorkFolder>();
  }

  bool put_if_absent(const std::string& path, std::string_view bytes) override {
    return store_->create(prefix_ + path, bytes, control_);
  }

  void put(const std::string& path, std::string_view bytes) override {
    store_->write(prefix_ + path, remote::Payload::of(bytes), control_);
  }

  void put_files(std::span<const Upload> uploads) override {
    for_each(uploads.size(), [&](std::size_t at) {
      const auto& [source, path, is_in_storage] = uploads[at];
      if (is_in_storage) return move(source, path);
      const Descriptor file = open_file(source, O_RDONLY);
      store_->write(prefix_ + path,
                    {.file = file.number(), .size = std::filesystem::file_size(source)}, control_);
    });
  }

  void move(const std::string& from, const std::string& to) override {
    store_->move(prefix_ + from, prefix_ + to, control_);
  }

  void remove(const std::string& path) override { store_->remove(prefix_ + path, control_); }

  void remove_folder(const std::string& path) override {
    store_->remove_folder(prefix_ + path + '/', control_);
  }

 private:
  std::shared_ptr<remote::WritableStore> store_;
  std::string prefix_;
};

}  // namespace

std::unique_ptr<Storage> remote_storage(const std::string& url, const Control* control) {
  return std::make_unique<RemoteStorage>(url, control);
}

}  // namespace cleave
