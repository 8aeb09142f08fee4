#include "contract/feeds/files/listing.h"

#include <algorithm>

#include "contract/feeds/files/questions.h"
#include "io/locations.h"
#include "io/origin.h"
#include "io/url.h"

namespace cleave {

/// A file that may hold something new, and what a look into it showed.
struct Listing::Unknown {
  const LocatedFile* file = nullptr;
  InputRecord record;
  std::optional<Inputs> members;  // Set if it is an archive.
  std::optional<Error> error;
};

namespace {

// A file that was found again by its name has the partition columns that the listing would give it.
std::shared_ptr<const Origin> origin_of(const Input& file, const Inputs& listed) {
  std::shared_ptr<const Origin> of_files;
  for (const auto& input : listed) {
    if (!input->origin()->table) {
      of_files = input->origin();
    } else if (input->name() == file.name()) {
      return input->origin();
    }
  }
  return of_files;
}

}  // namespace

Listing::Listing(const Ledger& loaded, FileNames& file_names, std::vector<LocatedFile> files,
                 FileQuestions& file_questions, unsigned threads, const Control* control)
    : ledger(loaded),
      names(file_names),
      questions(file_questions),
      files_(std::move(files)),
      inputs_(whole_files(files_)),
      threads_(threads),
      archives_(threads, control) {}

void Listing::select_candidates(const InboxFilter& filter, bool is_append) {
  std::vector<Unknown> unknown;
  std::set<std::string_view> matched_picks{""};
  for (const LocatedFile& file : files_) {
    InputRecord record = names.record_of(*file.input);
    if (is_append && note_if_all_loaded(record, file.pick, filter)) {
      if (!ledger.known_archive(record, file.pick)->members.empty())
        matched_picks.insert(file.pick);
    } else if (!is_append || note_if_loaded(record, file.input).empty()) {
      unknown.push_back({&file, std::move(record)});
    }
  }
  constexpr std::size_t kFilesWorthTasks = 256;
  const bool asks_tasks = questions.uses_tasks() && unknown.size() >= kFilesWorthTasks;
  questions.for_each(threads_, unknown.size(), [&](std::size_t at) {
    try {
      const LocatedFile& file = *unknown[at].file;
      if (asks_tasks && file.pick.empty() && !questions.ask(*file.input, AskIsArchive())) return;
      unknown[at].members = archives_.members_of(file);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kData && error.kind() != ErrorKind::kIo) throw;
      unknown[at].error = error;
    }
  });
  for (Unknown& one : unknown) {
    if (!one.members || !one.members->empty()) matched_picks.insert(one.file->pick);
    if (one.members) {
      add_members(one, filter, is_append);
    } else if (taken_.insert(one.file->input.get()).second) {
      add_candidate(one.file->input, std::move(one.record));
      candidates.back().listing_error = one.error;
    }
  }
  for (const LocatedFile& file : files_) {
    if (!matched_picks.contains(file.pick)) archives_.fail_to_find(file);
  }
  for (InboxFile& file : candidates) {
    if (file.previous != nullptr || !file.input->file_status()) continue;
    // `a.csv.gz` is the file that was loaded as `a.csv`, unless that is still there.
    const LoadedInput* alike = ledger.named_alike(file.record.name);
    if (!present_.contains(alike)) file.previous = alike;
  }
}

std::string_view Listing::note_if_loaded(const InputRecord& record,
                                         const std::shared_ptr<Input>& input) {
  const std::string_view contained_in = ledger.hash_if_loaded(record);
  if (contained_in.empty()) return {};
  const LoadedInput* own = ledger.named(record.name);
  present_.insert(own);
  if (own == nullptr || own->last.hash != contained_in) {
    copies.emplace(contained_in, input);
    if (!input) unopened_copies_.emplace(contained_in, record.name);
  }
  return contained_in;
}

bool Listing::note_if_all_loaded(const InputRecord& archive, const std::string& pick,
                                 const InboxFilter& filter) {
  const KnownFiles::Archive* known = ledger.known_archive(archive, pick);
  if (known == nullptr) return false;
  std::vector<InputRecord> members;
  for (const auto& [path, size] : known->members) {
    if (!filter.is_input(path)) continue;
    members.push_back(member_record(archive, path, size));
    if (ledger.hash_if_loaded(members.back()).empty()) return false;
  }
  for (const InputRecord& member : members) note_if_loaded(member, nullptr);
  return true;
}

void Listing::add_candidate(const std::shared_ptr<Input>& input, InputRecord record) {
  const LoadedInput* own = input->file_status() ? ledger.named(record.name) : nullptr;
  present_.insert(own);
  candidates.push_back({input, std::move(record), own});
}

void Listing::add_members(const Unknown& archive, const InboxFilter& filter, bool is_append) {
  KnownFiles::Archive known{archive.record.stored_size, archive.record.modified_ns};
  for (const auto& member : archive.members.value_or(Inputs())) {
    const std::string path(whole_path(*member));
    const std::uint64_t size = known.members[path] = member->stored_size().value_or(0);
    if (!filter.is_input(path) || !taken_.insert(member.get()).second) continue;
    InputRecord record = member_record(archive.record, path, size);
    record.location = location_of(member->name());
    const std::string_view contained_in = is_append ? note_if_loaded(record, member) : "";
    if (contained_in.empty()) {
      add_candidate(member, std::move(record));
    } else {
      loaded_members.emplace_back(member, contained_in);
    }
  }
  if (is_append && known.version != 0) {
    opened_archives[archive.record.name + '/' + archive.file->pick] = std::move(known);
  }
}

std::shared_ptr<Input> Listing::find_named(const std::string& name, const Control* control) const {
  const std::scoped_lock lock(mutex_);
  const auto find_once = [&](const std::string& wanted) -> std::shared_ptr<Input>& {
    const auto [found, is_new] = found_by_name_.try_emplace(wanted);
    if (is_new) found->second = names.find(wanted, inputs_, control);
    return found->second;
  };
  std::shared_ptr<Input>& file = find_once(name);
  for (std::size_t cut = name.find('/', 1); !file && cut != std::string::npos;
       cut = name.find('/', cut + 1)) {
    const std::string before = name.substr(0, cut);
    if (is_remote(name) && !has_archive_ending(before)) continue;  // Each look is a request.
    if (const auto& archive = find_once(before))
      return file = archives_.find(archive, name.substr(cut + 1));
  }
  return file;
}

std::shared_ptr<Input> Listing::find_again(const InputRecord& loaded, std::set<std::uint64_t> sizes,
                                           Fingerprint& fingerprint, const Control* control) const {
  Inputs found{find_named(loaded.name, control)};
  for (auto [next, end] = copies.equal_range(loaded.hash); next != end; ++next) {
    found.push_back(next->second);
  }
  for (auto [next, end] = unopened_copies_.equal_range(loaded.hash); next != end; ++next) {
    found.push_back(find_named(next->second, control));
  }
  const auto is_loaded = [&](const LoadedPrefix& prefix) {
    return prefix.part->hash == loaded.hash;
  };
  for (const InboxFile& file : candidates) {
    if (file.same_as == loaded.hash || std::ranges::any_of(file.loaded_prefixes, is_loaded)) {
      found.push_back(file.input);
    }
  }
  sizes.insert(loaded.size);
  for (const auto& input : found) {
    if (!input) continue;
    fingerprint = questions.ask(*input, AskFingerprint{{sizes.begin(), sizes.end()}});
    if (loaded.size > 0 && fingerprint.prefixes[loaded.size] != loaded.hash) continue;
    if (Input& file = outermost(*input); !file.origin()) file.set_origin(origin_of(file, inputs_));
    return input;
  }
  return nullptr;
}

}  // namespace cleave
