#include "read/listing.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "io/local/local_input.h"
#include "io/locations.h"
#include "io/url.h"
#include "read/split_restore.h"
#include "read/task_surveyor.h"

namespace cleave {
namespace {

// Looking up this many entries takes about as long as starting tasks does.
constexpr std::size_t kManyLocalEntries = 512;
constexpr std::size_t kManyRemoteEntries = 32;

std::size_t depth_of(std::string_view path) { return std::ranges::count(path, '/'); }

/// FNV-1a, which unlike `std::hash` is the same in every process.
std::uint64_t hash_of_path(std::string_view path) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : path) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash ^ (hash >> 32);
}

/// A file that a task has found. This process looks for it only when it is opened.
class ListedInput final : public Input {
 public:
  explicit ListedInput(ListedFile listed) : Input(listed.file.name), listed_(std::move(listed)) {
    if (listed_.identity) local_ = LocalFile{name(), *listed_.identity};
  }

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override {
    return listed_.has_size ? std::optional(listed_.file.stored_size) : std::nullopt;
  }
  [[nodiscard]] std::string stamp() const override { return listed_.file.stamp; }
  [[nodiscard]] std::optional<FileStatus> file_status() const override { return listed_.status; }
  [[nodiscard]] const LocalFile* local_file() const override { return local_ ? &*local_ : nullptr; }

  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& options) override {
    return found().open_stored(options);
  }
  [[nodiscard]] std::unique_ptr<Text> open(const OpenOptions& options) override {
    return found().open(options);
  }
  [[nodiscard]] std::shared_ptr<Input> find_sibling(const std::string& name,
                                                    const Control* control) const override {
    // This file may have changed by now, which must not hide its marker or fail the caller.
    if (local_) return find_local_file(name);
    for (const LocatedFile& file : locate_files({&name, 1}, control, /*may_be_empty=*/true)) {
      if (file.input->name() == name) return file.input;
    }
    return nullptr;
  }

 private:
  Input& found() {
    const std::scoped_lock lock(mutex_);
    if (found_) return *found_;
    const ReadJob no_inputs;
    found_ = listed_.has_size ? SplitFiles(no_inputs).find_again(listed_.file)
                              : locate_files({&listed_.file.location, 1})[0].input;
    return *found_;
  }

  const ListedFile listed_;
  std::optional<LocalFile> local_;
  std::mutex mutex_;
  std::shared_ptr<Input> found_;
};

std::vector<LocatedFile> join_shares(ListingShare share, const RunSurveys& run) {
  std::vector<std::string> tasks;
  for (; share.index < share.count; ++share.index) {
    tasks.push_back(pack_survey_task({.kind = SurveyTask::Kind::kList, .share = share}));
  }
  std::vector<ListedFile> listed;
  run_all(run, tasks, [&](std::size_t /*task*/, SurveyResult& result) {
    std::ranges::move(result.files, std::back_inserter(listed));
  });
  std::ranges::sort(listed, [](const ListedFile& a, const ListedFile& b) {
    return std::tie(a.file.name, a.pick) < std::tie(b.file.name, b.pick);
  });
  // All tasks find the files above the shared entries, and links may lead several to one file.
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<LocatedFile> files;
  for (ListedFile& one : listed) {
    if (!seen.emplace(one.identity ? one.real_path : one.file.name, one.pick).second) continue;
    std::string pick = std::move(one.pick);
    files.push_back({std::make_shared<ListedInput>(std::move(one)), std::move(pick)});
  }
  return files;
}

}  // namespace

std::vector<ListedFile> list_share(const ListingShare& share, const Control* control) {
  const auto takes = [&](std::string_view path, bool is_known) {
    const std::size_t depth = depth_of(path);
    const bool is_shared = depth == share.depth || (is_known && depth < share.depth);
    return !is_shared || hash_of_path(path) % share.count == share.index;
  };
  std::vector<ListedFile> files;
  for (const auto& [input, pick] : locate_files({&share.location, 1}, control, true, {}, takes)) {
    const LocalFile* local = input->local_file();
    ListedFile& listed =
        files.emplace_back(ListedFile{.file = {.name = input->name(),
                                               .location = input->name(),
                                               .stored_size = input->stored_size().value_or(0),
                                               .stamp = input->stamp(),
                                               .may_grow = local != nullptr},
                                      .pick = pick,
                                      .has_size = input->stored_size().has_value(),
                                      .status = input->file_status()});
    if (local == nullptr) continue;
    listed.identity = local->identity;
    std::error_code has_gone;
    listed.real_path = std::filesystem::canonical(local->path, has_gone);
    if (has_gone) files.pop_back();
  }
  return files;
}

std::vector<LocatedFile> locate_with_tasks(const std::string& location, bool may_be_empty,
                                           const std::function<unsigned()>& parallelism,
                                           const RunSurveys& run, const Control* control) {
  const auto search_here = [&] { return locate_files({&location, 1}, control, may_be_empty); };
  const bool is_url = is_remote(location);
  if (!run || (is_url ? shown_location(location) != location : !location.starts_with('/'))) {
    return search_here();
  }
  // Each round goes one level deeper, until a level has many entries or there is none left.
  for (std::size_t next_depth = 0;;) {
    std::map<std::size_t, std::size_t> left_out;  // By depth.
    const auto takes = [&](std::string_view path, bool is_known) {
      const std::size_t depth = depth_of(path);
      if (is_known || depth < next_depth) return true;
      ++left_out[depth];
      return false;
    };
    std::vector<LocatedFile> files = locate_files({&location, 1}, control, true, {}, takes);
    if (!left_out.empty()) {
      const auto [depth, entries] = *left_out.begin();
      next_depth = depth + 1;
      if (entries < (is_url ? kManyRemoteEntries : kManyLocalEntries)) continue;
      files = join_shares({location, depth, 0, std::max(parallelism(), 1U)}, run);
    }
    return files.empty() && !may_be_empty ? search_here() : files;  // That throws the usual error.
  }
}

}  // namespace cleave
