#include "io/locations.h"

#include <sys/stat.h>

#include <array>
#include <exception>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/options.h"
#include "core/strings.h"
#include "io/archive/archive.h"
#include "io/glob.h"
#include "io/local/local_input.h"
#include "io/remote/remote_input.h"
#include "io/url.h"

namespace cleave {
namespace {

[[noreturn]] void fail_to_find(const std::string& location) {
  throw Error(ErrorKind::kIo, "no files found at " + visible(location), {.file = location});
}

[[noreturn]] void fail_as_input(const std::string& output, const Input& input) {
  throw Error(ErrorKind::kUsage,
              "writing " + visible(output) + " would replace the input " + visible(input.name()) +
                  "; choose another output",
              {.file = output});
}

/// A key that is equal for URLs that may name the same remote file.
std::string remote_identity(const std::string& location) {
  const Url url(location);
  if (url.scheme.starts_with("s3")) return "s3://" + url.host + '/' + url.path;
  // A server may have many host names, so only the path is compared.
  return (url.scheme.ends_with("hdfs") ? "hdfs" : url.scheme) +
         std::filesystem::path('/' + url.path).lexically_normal().string();
}

/// A location that leads into an archive, cut in two.
struct WayIn {
  std::string archive;
  std::string pick;
};

/// Cuts `location` after its first part that may be an archive: one that is named as archives are,
/// or on this machine any file. A URL's query stays with the archive.
std::optional<WayIn> way_into_archive(const std::string& location) {
  const bool is_url = is_remote(location);
  std::size_t start = 0;
  std::size_t end = location.size();
  if (is_url) {
    const Url url(location);
    if (!url.query.empty()) end = location.rfind('?' + url.query);
    start = location.find('/', location.find("://") + 3);
    if (start >= end) return std::nullopt;
  }
  for (std::size_t cut = location.find('/', start + 1); cut < end;
       cut = location.find('/', cut + 1)) {
    const std::string before = location.substr(0, cut);
    struct stat status{};
    const bool exists = !is_url && ::stat(before.c_str(), &status) == 0;
    if (exists ? S_ISDIR(status.st_mode) : !has_archive_ending(before)) continue;
    const std::string pick = location.substr(cut + 1, end - cut - 1);
    const bool is_escaped = is_url && !remote::is_writable(location);
    return WayIn{before + location.substr(end),
                 pick.empty() ? "*" : (is_escaped ? percent_decoded(pick) : pick)};
  }
  return std::nullopt;
}

/// Finds the files of one location after another, and each file once.
class Locator {
 public:
  Locator(const Control* control, const OpenTable& open_table, const EntryFilter& takes)
      : control_(control), open_table_(open_table), takes_(takes) {}

  /// Returns whether `location` matches any file, even one that was found before.
  bool add(const std::string& location) {
    // A shell passes a folder's files one by one, and that folder need be checked only once.
    const std::string folder = location.substr(0, location.rfind('/') + 1);
    const auto way_in = folder == plain_folder_ ? std::nullopt : way_into_archive(location);
    if (!way_in) {
      if (!is_remote(location)) plain_folder_ = folder;
      return add_whole(location);
    }
    if (!is_remote(location)) return add_archives(location, *way_in);
    // Web servers have addresses such as `a.zip/download`, so there the whole URL goes first.
    std::array<std::function<bool()>, 2> attempts{[&] { return add_archives(location, *way_in); },
                                                  [&] { return add_whole(location); }};
    if (is_http_url(location)) std::swap(attempts[0], attempts[1]);
    std::exception_ptr first_failure;
    for (const auto& attempt : attempts) {
      try {
        if (attempt()) return true;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kIo) throw;
        if (!first_failure) first_failure = std::current_exception();
      }
    }
    if (first_failure) std::rethrow_exception(first_failure);
    return false;
  }

  std::vector<LocatedFile> files;

 private:
  struct Seen {
    std::shared_ptr<Input> input;
    bool is_added = false;
  };

  bool add_archives(const std::string& location, const WayIn& way_in) {
    const auto last_part = [](const std::string& path) {
      return percent_decoded(path.substr(path.rfind('/') + 1));
    };
    const std::string wanted = last_part(shown_location(way_in.archive));
    const bool is_known_file = !is_remote(location) && !is_glob(way_in.archive);
    // What is named as an archive may be a folder, and then this finds the files in it.
    std::vector<Seen*> archives = search(way_in.archive);
    const std::size_t in_folders = std::erase_if(archives, [&](const Seen* seen) {
      const std::string name = last_part(seen->input->name());
      return !is_known_file && name != wanted && !matches_glob(wanted, name);
    });
    for (const Seen* seen : archives) files.push_back({seen->input, way_in.pick});
    return (in_folders > 0 && add_whole(location)) || !archives.empty();
  }

  bool add_whole(const std::string& location) {
    std::optional<Inputs> table;
    const auto is_table = [&] { return open_table_ && (table = open_table_(location)); };
    const std::vector<Seen*> found = search(location, is_table);
    for (auto& input : table.value_or(Inputs())) files.push_back({std::move(input)});
    for (Seen* seen : found) {
      if (!std::exchange(seen->is_added, true)) files.push_back({seen->input});
    }
    return table || !found.empty();
  }

  std::vector<Seen*> search(const std::string& location,
                            const std::function<bool()>& is_table = {}) {
    std::vector<Seen*> found;
    if (is_remote(location)) {
      const Url url(location);  // One path may be another file for another user or query.
      for (const auto& object : remote::find_objects(location, control_, is_table, takes_)) {
        const std::string key = url.user + '@' + object->name() + '?' + url.query;
        found.push_back(&remote_.try_emplace(key, object).first->second);
      }
      return found;
    }
    if (is_table && is_table()) return found;
    for (const FoundFile& file : find_local_files(location, takes_)) {
      // Hard links count as separate files, because tools that save space link equal files.
      std::error_code ignored;
      const std::string link =
          file.status.st_nlink > 1 ? std::filesystem::canonical(file.path, ignored).string() : "";
      Seen& seen = local_[{FileIdentity(file.status), link}];
      if (!seen.input) seen.input = local_input(file);
      found.push_back(&seen);
    }
    return found;
  }

  const Control* control_;
  const OpenTable& open_table_;
  const EntryFilter& takes_;
  std::string plain_folder_;
  std::map<std::pair<FileIdentity, std::string>, Seen> local_;
  std::map<std::string, Seen> remote_;
};

}  // namespace

std::vector<LocatedFile> locate_files(std::span<const std::string> locations,
                                      const Control* control, bool may_be_empty,
                                      const OpenTable& open_table, const EntryFilter& takes) {
  Locator locator(control, open_table, takes);
  for (const std::string& location : locations) {
    if (!locator.add(without_file_scheme(location)) && !may_be_empty) {
      fail_to_find(is_remote(location) ? shown_location(location) : location);
    }
  }
  return std::move(locator.files);
}

Inputs whole_files(std::span<const LocatedFile> files) {
  Inputs inputs;
  for (const LocatedFile& file : files) inputs.push_back(file.input);
  return inputs;
}

Inputs find_inputs(std::span<const std::string> locations, const Control* control,
                   bool may_be_empty) {
  return with_archives_opened(locate_files(locations, control, may_be_empty), control);
}

Inputs with_archives_opened(std::span<const LocatedFile> files, const Control* control) {
  std::set<const Input*> to_open;
  for (const auto& [input, pick] : files) {
    if (!pick.empty() || has_archive_ending(input->name())) to_open.insert(input.get());
  }
  if (to_open.empty()) return whole_files(files);
  return Archives(Options().thread_count(), control).expand(files, [&](const Input& input) {
    return to_open.contains(&input);
  });
}

void refuse_to_replace_input(const std::string& path, const Inputs& inputs) {
  if (is_remote(path)) {
    std::string identity = remote_identity(path);
    if (!identity.ends_with('/')) identity += '/';
    for (const auto& input : inputs) {
      if (is_remote(input->name()) &&
          (remote_identity(outermost(*input).name()) + '/').starts_with(identity)) {
        fail_as_input(shown_location(path), *input);
      }
    }
  } else if (const Input* input = find_input_within(without_file_scheme(path), inputs)) {
    fail_as_input(path, *input);
  }
}

}  // namespace cleave
