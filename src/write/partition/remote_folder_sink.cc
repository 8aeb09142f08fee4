// A folder of files on S3 or HDFS. They are written on this machine, and uploaded once all are
// whole. Where they cannot appear at once, a last file says that all are there, as in Hadoop.
#include <fcntl.h>
#include <fmt/format.h>

#include <set>

#include "core/pipeline.h"
#include "core/strings.h"
#include "io/local/scratch_folder.h"
#include "io/remote/store.h"
#include "io/storage/file_ops.h"
#include "io/storage/storage.h"
#include "write/partition/own_files.h"
#include "write/partitioned.h"

namespace cleave::partition {
namespace {

constexpr unsigned kRequestsAtOnce = 8;
constexpr const char* kSuccessFile = "_SUCCESS";
constexpr std::string_view kStagingStart = ".cleave-";

class RemoteFolderSink final : public Sink {
 public:
  RemoteFolderSink(const std::string& url, const Options& options, const Control* control)
      : store_(remote::open_writable_store(url)),
        renames_folders_(scheme_of(url).ends_with("hdfs")),
        folder_(store_->start()),
        control_(control) {
    if (!folder_.empty() && !folder_.ends_with('/')) folder_ += '/';
    replaceable_entries();
    sink_ = partitioned_sink(folder_job(scratch_.path() + "/files", options, control));
  }

  [[nodiscard]] SinkNeeds needs() const override { return sink_->needs(); }
  void start(const std::shared_ptr<arrow::Schema>& schema) override { sink_->start(schema); }
  [[nodiscard]] std::unique_ptr<Part> new_part() override { return sink_->new_part(); }

  void finish() override {
    sink_->finish();
    const auto old = replaceable_entries();
    const std::string staging = fmt::format("{}{}.tmp/", kStagingStart, random_uuid());
    if (!old) {  // Only HDFS tells a missing folder from an empty one.
      const std::string sibling = folder_.substr(0, unslashed(folder_).rfind('/') + 1) + staging;
      upload_to(sibling, [&] { rename_into_place(sibling); });
    } else if (old->empty() && !renames_folders_) {
      upload_to(folder_, [&] { mark_as_whole(folder_); });
    } else {
      // To copy a file takes the right to read it, so that is tried while the old ones remain.
      upload_to(folder_ + staging, [&] {
        if (!sink_->files().empty())
          store_->find(folder_ + staging + sink_->files()[0].path, control_);
      });
      try {
        replace(*old, folder_ + staging);
      } catch (const Error& error) {
        throw Error(error.kind(),
                    fmt::format("{}. Old files may be gone, and the new ones that the folder lacks "
                                "are in its '{}'. Run the command again",
                                error.what(), staging));
      }
    }
  }

 private:
  static std::string unslashed(const std::string& folder) {
    return folder.substr(0, folder.size() - 1);
  }

  std::optional<std::vector<remote::Entry>> replaceable_entries() {
    if (!folder_.empty() && store_->find(unslashed(folder_), control_)) {
      refuse_to_replace(store_->name_of(unslashed(folder_)), "is not a folder");
    }
    return own_entries("", 0);
  }

  std::optional<std::vector<remote::Entry>> own_entries(const std::string& below, int depth) {
    auto entries = store_->list(folder_ + below, control_);
    if (!entries) return entries;
    parallel_for(depth == 0 ? kRequestsAtOnce : 1, entries->size(), [&](std::size_t at) {
      const remote::Entry& entry = (*entries)[at];
      if (depth == 0 && (entry.name == kSuccessFile || entry.name.starts_with(kStagingStart)))
        return;
      if (entry.may_be_folder && entry.name.find('=') != std::string::npos) {
        own_entries(below + entry.name + '/', depth + 1);
      } else if (entry.may_be_folder || !is_own_file(entry.name, depth)) {
        refuse_to_replace(store_->name_of(folder_),
                          fmt::format("holds '{}'", visible(below + entry.name)));
      }
    });
    return entries;
  }

  /// Uploads the files to `target`, and calls `publish`. Takes them back if either fails.
  void upload_to(const std::string& target, const std::function<void()>& publish) {
    const std::vector<WrittenFile>& files = sink_->files();
    try {
      parallel_for(kRequestsAtOnce, files.size(), [&](std::size_t at) {
        const Descriptor file = open_file(scratch_.path() + "/files/" + files[at].path, O_RDONLY);
        store_->write(target + files[at].path, {.file = file.number(), .size = files[at].bytes},
                      control_);
      });
      publish();
    } catch (const Error&) {
      take_back(target);
      throw;
    }
  }

  void take_back(const std::string& target) const {
    try {
      if (target != folder_) return store_->remove_folder(target, nullptr);
      for (const WrittenFile& file : sink_->files()) store_->remove(target + file.path, nullptr);
    } catch (const Error&) {
      return;  // The first failure is the one to report.
    }
  }

  void mark_as_whole(const std::string& folder) {
    store_->write(folder + kSuccessFile, remote::Payload::of(""), nullptr);
  }

  void rename_into_place(const std::string& staging) {
    mark_as_whole(staging);
    // A rename onto a folder would move ours into it.
    if (store_->list(folder_, control_)) {
      refuse_to_replace(store_->name_of(folder_), "another program has just made");
    }
    store_->move(unslashed(staging), unslashed(folder_), control_);
  }

  // The folder itself stays, with its permissions and quota. All old files go before a new one
  // comes, so that no reader finds both. This is not cancelled, since it would leave neither.
  void replace(const std::vector<remote::Entry>& old, const std::string& staging) {
    store_->remove(folder_ + kSuccessFile, control_);
    parallel_for(kRequestsAtOnce, old.size(), [&](std::size_t at) {
      const std::string path = folder_ + old[at].name;
      old[at].may_be_folder ? store_->remove_folder(path + '/', nullptr)
                            : store_->remove(path, nullptr);
    });
    std::set<std::string> distinct;
    for (const WrittenFile& file : sink_->files()) {
      distinct.insert(renames_folders_ ? file.path.substr(0, file.path.find('/')) : file.path);
    }
    const std::vector<std::string> moved(distinct.begin(), distinct.end());
    parallel_for(kRequestsAtOnce, moved.size(), [&](std::size_t at) {
      store_->move(staging + moved[at], folder_ + moved[at], nullptr);
    });
    store_->remove_folder(staging, nullptr);
    mark_as_whole(folder_);
  }

  const std::shared_ptr<remote::WritableStore> store_;
  const bool renames_folders_;
  std::string folder_;
  const Control* const control_;
  const ScratchFolder scratch_;
  std::unique_ptr<PartitionedSink> sink_;
};

}  // namespace
}  // namespace cleave::partition

std::unique_ptr<cleave::Sink> cleave::remote_folder_sink(const std::string& url,
                                                         const Options& options,
                                                         const Control* control) {
  return std::make_unique<partition::RemoteFolderSink>(url, options, control);
}
