#include "contract/feeds/files/inspection.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "contract/feeds/files/file_text.h"
#include "contract/feeds/files/inbox.h"
#include "contract/spec/trailer.h"
#include "core/pipeline.h"
#include "core/strings.h"

namespace cleave {
namespace {

class Surveyor {
 public:
  Surveyor(const Survey& survey, Listing& listing)
      : survey_(survey),
        options_(survey.contract.reading),
        policy_(survey.contract.inbox),
        listing_(listing),
        ledger_(listing.ledger),
        control_(survey.control),
        arrivals_(listing.arrivals) {
    texts_.reserve(arrivals_.size());
    for (const Arrival& file : arrivals_) texts_.emplace_back(*file.input, options_, control_);
  }

  void run() {
    const bool compares = survey_.contract.plan.mode == LoadMode::kAppend &&
                          (arrivals_.size() > 1 || !ledger_.state().inputs.empty());
    for_each([&](Arrival& file) {
      heed_marker(file);
      if (file.is_ready()) look_at(file, compares);
    });
    if (compares) {
      for (const Arrival& file : arrivals_) {
        if (is_open_case(file)) sizes_.add(file.record.marks, file.record.size);
      }
      for_each([&](Arrival& file) { compare(file); });
    }
    for_each([&](Arrival& file) { hold_if_unfinished(file); });
    if (!compares) return;
    link_originals();
    for_each([&](Arrival& file) { tell_kind(file); });
    for_each([&](Arrival& file) { prove_longer(file); });
  }

 private:
  // Calls `work` for the files that are ready so far. One that it cannot read is no longer so.
  void for_each(const std::function<void(Arrival&)>& work) {
    parallel_for(options_.thread_count(), arrivals_.size(), [&](std::size_t at) {
      Arrival& file = arrivals_[at];
      try {
        if (file.is_ready()) work(file);
      } catch (const Error& fault) {
        if (fault.kind() != ErrorKind::kData && fault.kind() != ErrorKind::kIo) throw;
        if (file.quiet_in.count() > 0) {
          file.waits_for = "its writer";  // Half of a compressed stream, say.
        } else {
          file.fault = fault;
        }
      }
    });
  }

  FileText& text_of(const Arrival& file) { return texts_[&file - arrivals_.data()]; }

  static bool is_open_case(const Arrival& file) { return file.is_ready() && file.same_as.empty(); }

  static void take_as_finished(Arrival& file) {
    file.quiet_in = {};
    file.was_fresh = false;
  }

  void heed_marker(Arrival& file) const {
    const std::optional<FileStatus> status = file.input->file_status();
    if (policy_.marker.empty() || !status) return;
    const std::shared_ptr<Input> marker = find_marker(*file.input, policy_.marker, control_);
    if (!marker) {
      file.waits_for = fmt::format("its marker {}", visible(policy_.marker));
      file.quiet_in = {};
    } else if (marker->file_status().value_or(FileStatus()).modified >= status->modified) {
      take_as_finished(file);  // An older marker may be that of an earlier upload.
    }
  }

  void look_at(Arrival& file, bool compares) {
    const bool is_fresh = file.quiet_in.count() > 0;
    std::optional<std::string> last_bytes;
    bool is_compressed = false;
    if (is_fresh) {
      const auto content = file.input->open({.binary = true, .control = control_});
      is_compressed = !content->compression().empty();
      if (content->seekable()) {
        const std::uint64_t size = content->size().value_or(0);
        last_bytes.emplace(std::min<std::uint64_t>(size, kMaxSeparatorBytes), '\0');
        content->read_at(size - last_bytes->size(), *last_bytes);
      }
    }
    if (!file.print && (compares || survey_.hashes_all || !file.input->stored_size() ||
                        (is_fresh && !last_bytes))) {
      std::set<std::uint64_t> own_size;
      if (file.own != nullptr) own_size.insert(file.own->last.size);
      file.print = take_fingerprint(*file.input, own_size, control_);
    }
    if (file.print) {
      note_fingerprint(*file.print, options_, file.record);
      last_bytes = file.print->last_bytes;
      if (compares) note_if_same(file, *file.print);
    }
    if (!is_fresh || !file.same_as.empty()) return;
    // A compressed file that is cut short does not get this far.
    if (is_compressed && without_compression(file.record.name) != file.record.name) {
      return take_as_finished(file);
    }
    file.is_unfinished = survey_.contract.trailer
                             ? !ends_in_trailer(survey_.contract, *file.input, control_)
                             : !ends_in_record_end(last_bytes.value_or(""), options_);
  }

  // Whether a file with the content of `loaded` has nothing that is not loaded.
  [[nodiscard]] bool is_read_to_end(const PartOf& loaded) const {
    const Ending ending = ledger_.ending_of(*loaded.input);
    return !loaded.is_last() || ending == Ending::kWhole || ending == Ending::kOpen ||
           !loaded.part->holds_records() || options_.skip_footer > 0 || options_.limit;
  }

  void note_if_same(Arrival& file, const Fingerprint& print) {
    if (!file.input->file_status()) return;
    for (const PartOf& loaded : ledger_.parts_with(print.hash)) {
      const std::string& name = loaded.input->last.name;
      const bool is_own = loaded.input == file.own || (are_one_file(name, file.record.name) &&
                                                       ledger_.named(name) == loaded.input);
      if (is_own && loaded.is_last() &&
          (is_read_to_end(loaded) || text_of(file).seam_after(loaded) == Seam::kAtEnd)) {
        file.same_as = print.hash;
      }
    }
  }

  void compare(Arrival& file) {
    if (!file.print) return;
    Fingerprint& print = *file.print;
    hash_possible_starts(file, print);
    if (!file.same_as.empty()) return;
    find_starts(file, print, text_of(file));
    find_longer(file, print, text_of(file));
  }

  // The marks say which loaded parts and other arrivals a file may start with. Mostly none do, and
  // then it is not read a second time.
  void hash_possible_starts(const Arrival& file, Fingerprint& print) const {
    std::set<std::uint64_t> sizes;
    if (file.same_as.empty()) sizes = ledger_.sizes_of_starts(print.marks);
    if (file.own != nullptr) {
      const auto own = print.prefixes.find(file.own->last.size);
      const bool has_grown = own != print.prefixes.end() && own->second == file.own->last.hash;
      if (has_grown) sizes.erase(sizes.begin(), sizes.upper_bound(own->first));
    }
    sizes.merge(sizes_.starts_of(print.marks));
    print.prefixes[print.size] = print.hash;
    std::erase_if(sizes, [&](std::uint64_t size) {
      return size == 0 || size > print.size || print.prefixes.contains(size);
    });
    if (!sizes.empty()) print.prefixes.merge(hash_prefixes(*file.input, sizes, control_));
  }

  void find_starts(Arrival& file, const Fingerprint& print, FileText& text) const {
    for (const auto& [size, hash] : print.prefixes) {
      std::map<std::uint64_t, Seam> seams;  // Equal loads mostly ended at one offset.
      for (const PartOf& loaded : ledger_.parts_with(hash)) {
        if (!loaded.part->holds_records()) continue;
        const auto [seam, is_new] = seams.try_emplace(loaded.part->end, Seam::kAtEnd);
        if (is_new && !(size == print.size && is_read_to_end(loaded))) {
          seam->second = text.seam_after(loaded);
        }
        file.starts.push_back({loaded, seam->second});
      }
    }
  }

  void find_longer(Arrival& file, const Fingerprint& print, FileText& text) const {
    const bool is_open = file.record.ending == Ending::kOpen;
    // One record without its end matches every file with that header, and so tells nothing.
    const std::string with_end = print.marks + std::string(print.mark_at_end());
    std::vector<const LoadedInput*> found;
    if (is_open) found = ledger_.longer_with(with_end, print.size);
    const bool ends_on_mark = !found.empty();
    if (!ends_on_mark && is_open && !text.has_record(true)) return;
    if (!ends_on_mark) found = ledger_.longer_with(print.marks, print.size);
    if (found.empty() || print.size == 0 || text.is_typed() || !text.has_record(false)) return;

    constexpr std::uint64_t kLongestLineBreak = 2;
    const bool is_proven =
        ends_on_mark || (!is_open && print.size - print.marked_size <= kLongestLineBreak);
    for (const LoadedInput* input : found) {
      file.longer.push_back({input, is_proven ? Longer::Proof::kFull : Longer::Proof::kNone});
    }
  }

  // Sniffing every file would cost as much as reading a small one.
  void tell_kind(Arrival& file) {
    const bool matters = file.own != nullptr || file.original != nullptr || !file.starts.empty() ||
                         !file.longer.empty();
    if (!matters || !file.same_as.empty()) return;
    file.is_log = text_of(file).is_log();
    file.has_whole_record = text_of(file).has_record(true);
  }

  // The one case in which a loaded file is opened again: its marks cannot prove that a file is its
  // start, and to leave that file out on a guess could lose records.
  void prove_longer(Arrival& file) const {
    std::vector<Longer> kept;
    for (Longer longer : file.longer) {
      const InputRecord& loaded = longer.input->last;
      const bool would_skip = policy_.overlap_for(file.is_log) == OnOverlap::kSkip ||
                              are_one_file(file.record.name, loaded.name);
      if (longer.proof != Longer::Proof::kFull && would_skip) {
        const std::optional<std::string> start = hash_of_start(loaded, file.record.size);
        if (start && *start != file.record.hash) continue;
        if (is_likely_cut_from(file, *longer.input)) longer.proof = Longer::Proof::kLikely;
        if (start) longer.proof = Longer::Proof::kFull;
      }
      kept.push_back(longer);
    }
    file.longer = std::move(kept);
  }

  // No two logs share so many first lines by chance. Another file must stop within a record, as the
  // loaded one did not, and the contract must ask for copies to be skipped.
  [[nodiscard]] bool is_likely_cut_from(const Arrival& file, const LoadedInput& loaded) const {
    if (file.is_log && file.record.marks.size() >= kLinesMarkedEach * kMarkDigits) return true;
    return policy_.on_overlap && file.record.ending == Ending::kOpen &&
           ledger_.ending_of(loaded) != Ending::kOpen;
  }

  // None if the loaded file is gone or cannot be read, as in cold storage.
  [[nodiscard]] std::optional<std::string> hash_of_start(const InputRecord& loaded,
                                                         std::uint64_t size) const {
    try {
      Fingerprint print;
      if (listing_.find_again(loaded, {size}, print, control_)) return print.prefixes[size];
    } catch (const Error& fault) {
      if (fault.kind() != ErrorKind::kIo) throw;
    }
    return std::nullopt;
  }

  // A file that grows by whole records is read up to its last record end at once. So is a log that
  // the run cannot wait for, since its writer may never pause.
  void hold_if_unfinished(Arrival& file) {
    if (!file.is_unfinished) return;
    if (survey_.contract.trailer) {
      file.waits_for = "its trailer";
      return;
    }
    file.is_log = text_of(file).is_log();
    const bool grows_by_records = std::ranges::any_of(file.starts, [&](const Start& start) {
      return (start.input == file.own || file.is_log) && start.seam == Seam::kAfterRecordEnd;
    });
    if (grows_by_records || (file.is_log && file.quiet_in > survey_.patience)) return;
    file.waits_for = "the end of its last record";
  }

  // Of the arrivals that start with a file, its original is itself under another compression, or
  // else the longest. Of equal files, it is the one that the table knows, or else the first.
  void link_originals() {
    const auto rank = [this](const Arrival& file) {
      return std::tuple(file.record.size, !file.same_as.empty(),
                        file.start_from(file.own) != nullptr, file.own != nullptr,
                        arrivals_.data() - &file);
    };
    std::unordered_map<std::string_view, const Arrival*> by_hash;
    std::unordered_multimap<std::string_view, const Arrival*> by_name;
    for (const Arrival& file : arrivals_) {
      if (!file.is_ready() || !file.print) continue;
      by_name.emplace(without_compression(file.record.name), &file);
      for (const auto& [size, hash] : file.print->prefixes) {
        const Arrival*& best = by_hash[hash];
        if (best == nullptr || rank(file) > rank(*best)) best = &file;
      }
    }
    for_each([&](Arrival& file) {
      if (!file.same_as.empty()) return;
      const Arrival* original = by_hash.at(file.record.hash);
      for (auto [next, end] = by_name.equal_range(without_compression(file.record.name));
           next != end; ++next) {
        const Arrival& other = *next->second;
        const auto start = other.print->prefixes.find(file.record.size);
        if (start != other.print->prefixes.end() && start->second == file.record.hash &&
            rank(other) > rank(file)) {
          original = &other;
        }
      }
      // Files share their header.
      if (original != &file && text_of(file).has_record(false)) file.original = original;
    });
  }

  const Survey& survey_;
  const Options& options_;
  const InboxPolicy& policy_;
  const Listing& listing_;
  const Ledger& ledger_;
  const Control* control_;
  std::vector<Arrival>& arrivals_;
  std::vector<FileText> texts_;  // One for each arrival.
  SizesByMarks sizes_;           // Of the arrivals that may be another's start.
};

}  // namespace

void Survey::examine(Listing& listing) const { Surveyor(*this, listing).run(); }

void note_fingerprint(const Fingerprint& print, const Options& options, InputRecord& record) {
  record.size = print.size;
  record.hash = print.hash;
  record.marks = print.marks;
  record.ending = ends_in_record_end(print.last_bytes, options) ? Ending::kWhole : Ending::kOpen;
}

}  // namespace cleave
