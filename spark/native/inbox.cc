#include "native/inbox.h"

#include <fmt/format.h>

#include <algorithm>

#include "contract/feeds/files/inbox.h"
#include "core/strings.h"

namespace cleave::spark {
namespace {

auto modified(const Input& input) { return input.file_status().value_or(FileStatus()).modified; }

std::string complaint_about(const std::string& name, const std::string& taken) {
  const std::string fault =
      name == taken
          ? "has changed since the stream read it"
          : fmt::format("counts as the same file as {}, which the stream reads", visible(taken));
  return fmt::format(
      "{} {}. A stream reads each file once. Move the file out of the inbox, and deliver any new "
      "records under a new name; or set onChanged to ignore, to pass over such files.",
      visible(name), fault);
}

}  // namespace

Inbox::Inbox(const Request& request)
    : paths_(request.paths),
      settings_(read_settings(request.options)),
      stream_(settings_.stream ? *settings_.stream : settings_.stream.emplace()),
      freshness_(stream_.quiet_for) {
  if (settings_.options.limit) {
    throw Error(ErrorKind::kUsage, "a stream cannot have the option limit; use the method limit");
  }
}

void Inbox::note_taken(const std::string& name, std::string version) {
  taken_.try_emplace(std::string(without_compression(name)), Taken{name, std::move(version)});
}

void Inbox::judge(InboxFile& file) {
  freshness_.observe(file);
  if (!stream_.marker.empty()) {
    const std::shared_ptr<Input> marker = find_marker(*file.input, stream_.marker, nullptr);
    if (!marker) file.waits_for = "its marker";
    // An older marker may be that of an earlier upload.
    if (!marker || modified(*marker) >= modified(*file.input)) file.quiet_in = {};
  }
  if (file.quiet_in.count() > 0) file.waits_for = "quiet";
}

std::vector<InboxFile> Inbox::list_new(const FileSearch& search, std::vector<File>& changed) {
  std::vector<InboxFile> files;
  std::map<std::string, Taken, std::less<>> listed;
  changed.clear();
  for (std::size_t at = 0; at < paths_.size(); ++at) {
    for (const auto& [input, pick] : locate_path(paths_, at, settings_, search)) {
      // An upload starts with an empty file, and there is nothing to lose by leaving one.
      if (input->stored_size() == 0) continue;
      const Taken now{input->name(), version_of(*input)};
      const std::string key(without_compression(now.name));
      const auto taken = taken_.find(key);
      const auto [first, is_new] =
          taken != taken_.end() ? std::pair(taken, false) : listed.try_emplace(key, now);
      if (is_new) {
        InboxFile& file = files.emplace_back(InboxFile{input});
        file.record.location = now.name;
        file.record.stored_size = input->stored_size().value_or(0);
        judge(file);
      } else if (const Taken& before = first->second;
                 before.name != now.name || before.version != now.version) {
        changed.push_back({now.name, now.version, complaint_about(now.name, before.name)});
      }
    }
  }
  return files;
}

std::vector<Inbox::File> Inbox::look(bool waits, FileSearch search) {
  search.may_be_empty = true;
  std::vector<File> found;
  std::vector<InboxFile> files = list_new(search, found);
  if (waits && wait_for_quiet(files, nullptr)) files = list_new(search, found);
  if (stream_.ignores_changes) found.clear();
  std::ranges::stable_sort(files, {}, [](const InboxFile& file) { return modified(*file.input); });
  for (const InboxFile& file : files) {
    if (file.is_ready()) found.push_back({file.input->name(), version_of(*file.input)});
  }
  return found;
}

}  // namespace cleave::spark
