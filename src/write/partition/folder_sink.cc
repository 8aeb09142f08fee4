// Makes a partitioned folder appear whole: it is written under a hidden name and then renamed.
#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "core/strings.h"
#include "io/local/real_path.h"
#include "write/partition/own_files.h"
#include "write/partitioned.h"

namespace cleave::partition {
namespace {

namespace fs = std::filesystem;

void require_replaceable(const fs::path& folder, const std::string& shown) {
  std::error_code fault;
  if (!fs::exists(folder, fault)) return;
  if (!fs::is_directory(folder, fault)) refuse_to_replace(shown, "is not a folder");
  for (fs::recursive_directory_iterator entry(folder, fault), end; !fault && entry != end;
       entry.increment(fault)) {
    const std::string name = entry->path().filename();
    const fs::file_status status = entry->symlink_status(fault);
    const bool is_own = fs::is_directory(status)
                            ? name.find('=') != std::string::npos
                            : fs::is_regular_file(status) && is_own_file(name, entry.depth());
    if (!is_own) {
      refuse_to_replace(
          shown,
          fmt::format("holds '{}'", visible(entry->path().lexically_relative(folder).string())));
    }
  }
  if (fault) fail_to_write(shown, fault.value());
}

fs::path resolved_folder(const std::string& shown, const Options& options) {
  if (shown == "-" || shown.empty()) {
    throw Error(ErrorKind::kUsage,
                fmt::format("{} writes a folder; name one with -o",
                            options.partition_by.empty() ? "--max-file-size" : "--partition-by"));
  }
  std::error_code fault;
  fs::path folder = real_path(shown, fault);
  if (fault) fail_to_write(shown, fault.value());
  if (access(folder.parent_path().c_str(), W_OK) != 0) fail_to_write(folder, errno);
  return folder;
}

class FolderSink final : public Sink {
 public:
  FolderSink(const std::string& path, const Options& options, const Control* control)
      : shown_(path), folder_(resolved_folder(path, options)), staging_(hidden_sibling(folder_)) {
    require_replaceable(folder_, shown_);
    sink_ = partitioned_sink(folder_job(staging_, options, control));
  }

  ~FolderSink() override {
    std::error_code ignored;
    fs::remove_all(staging_, ignored);
  }

  [[nodiscard]] SinkNeeds needs() const override { return sink_->needs(); }
  void start(const std::shared_ptr<arrow::Schema>& schema) override { sink_->start(schema); }
  [[nodiscard]] std::unique_ptr<Part> new_part() override { return sink_->new_part(); }

  void finish() override {
    struct stat old{};
    const bool replaces = stat(folder_.c_str(), &old) == 0;
    require(mkdir(staging_.c_str(), replaces ? 0700 : 0777) == 0);
    sink_->finish();
    if (replaces) copy_permissions(old, Descriptor(open(staging_.c_str(), O_RDONLY | O_CLOEXEC)));
    if (rename(staging_.c_str(), folder_.c_str()) == 0) return;
    require(errno == ENOTEMPTY || errno == EEXIST);
    require_replaceable(folder_, shown_);
    exchange_with_old();
  }

 private:
  void require(bool succeeded) const {
    if (!succeeded) fail_to_write(shown_, errno);
  }

  // Leaves the old folder at `staging_`, for the destructor.
  void exchange_with_old() {
    if (syscall(SYS_renameat2, AT_FDCWD, staging_.c_str(), AT_FDCWD, folder_.c_str(),
                RENAME_EXCHANGE) == 0) {
      return;
    }
    require(errno == EINVAL);  // Network file systems cannot do it in one step.
    const std::string aside = hidden_sibling(folder_);
    require(rename(folder_.c_str(), aside.c_str()) == 0);
    if (rename(staging_.c_str(), folder_.c_str()) != 0) {
      const int code = errno;
      rename(aside.c_str(), folder_.c_str());
      fail_to_write(shown_, code);
    }
    staging_ = aside;
  }

  const std::string shown_;
  const fs::path folder_;
  std::string staging_;
  std::unique_ptr<Sink> sink_;
};

}  // namespace

// A marker file would confuse readers, so the names are what shows that cleave wrote a folder.
bool is_own_file(const std::string& name, int depth) {
  static const RE2 numbered(R"(part-\d{5}-cleave\..*)");
  return (depth > 0 && name.starts_with("part-0-cleave.")) || RE2::FullMatch(name, numbered);
}

void refuse_to_replace(const std::string& folder, const std::string& why) {
  throw Error(ErrorKind::kUsage,
              fmt::format("will not replace '{}', which {}; name a new or empty folder",
                          visible(folder), why));
}

}  // namespace cleave::partition

cleave::PartitionJob cleave::folder_job(std::string folder, const Options& options,
                                        const Control* control) {
  return {.folder = std::move(folder),
          .stem = options.max_file_size ? "part-{:05}-cleave" : "part-0-cleave",
          .options = options,
          .control = control};
}

std::unique_ptr<cleave::Sink> cleave::partitioned_folder_sink(const std::string& path,
                                                              const Options& options,
                                                              const Control* control) {
  return std::make_unique<partition::FolderSink>(path, options, control);
}
