// Opens the files of a listing, and compares them with the ledger and with each other.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "contract/feeds/files/file_text.h"
#include "contract/feeds/files/inbox.h"
#include "contract/feeds/files/listing.h"
#include "contract/feeds/files/questions.h"
#include "core/strings.h"

namespace cleave {
namespace {

class Inspector {
 public:
  Inspector(Listing& listing, const Contract& contract, const Control* control)
      : contract_(contract),
        options_(contract.reading),
        policy_(contract.inbox),
        listing_(listing),
        ledger_(listing.ledger),
        questions_(listing.questions),
        control_(control),
        candidates_(listing.candidates) {
    texts_.reserve(candidates_.size());
    for (const InboxFile& file : candidates_) texts_.emplace_back(*file.input, options_, control_);
  }

  void run(std::chrono::duration<double> wait_left, bool hashes_all) {
    const bool compares =
        adds_to_table(contract_.plan.mode) &&
        (candidates_.size() > 1 || !ledger_.state().inputs.empty()) &&
        !(questions_.uses_tasks() && are_clearly_new(listing_, options_, control_));
    for_each([&](InboxFile& file) {
      check_marker(file);
      if (file.is_ready()) inspect(file, compares, hashes_all);
    });
    if (compares) {
      leave_out_tails();
      for (const InboxFile& file : candidates_) {
        if (file.is_ready() && file.same_as.empty())
          sizes_.add(file.record.marks, file.record.size);
      }
      for_each([&](InboxFile& file) { compare(file); });
    }
    for_each([&](InboxFile& file) { hold_if_unfinished(file, wait_left); });
    if (!compares) return;
    link_originals();
    for_each([&](InboxFile& file) { detect_log(file); });
    for_each([&](InboxFile& file) { prove_longer(file); });
  }

 private:
  // Calls `work` in parallel for each ready file. One that cannot be read waits or fails.
  void for_each(const std::function<void(InboxFile&)>& work) {
    questions_.for_each(options_.thread_count(), candidates_.size(), [&](std::size_t at) {
      InboxFile& file = candidates_[at];
      try {
        if (file.is_ready()) work(file);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kData && error.kind() != ErrorKind::kIo) throw;
        if (file.quiet_in.count() > 0) {
          file.waits_for = "its writer";  // It may be half of a compressed stream.
        } else {
          file.error = error;
        }
      }
    });
  }

  FileText& text_of(const InboxFile& file) { return texts_[&file - candidates_.data()]; }

  [[nodiscard]] Boundary boundary_after(const InboxFile& file, const LedgerPart& loaded) const {
    const bool may_end_in_reject = loaded.is_last() && loaded.input->last.records.rejected > 0;
    return questions_.ask(*file.input, AskBoundary{{loaded.part->size, loaded.part->begin,
                                                    loaded.part->end, may_end_in_reject}});
  }

  static void take_as_finished(InboxFile& file) {
    file.quiet_in = {};
    file.was_fresh = false;
  }

  void check_marker(InboxFile& file) const {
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

  void take_whole_fingerprint(InboxFile& file) const {
    if (file.fingerprint) return;
    AskFingerprint question;
    if (file.previous != nullptr) question.sizes = {file.previous->last.size};
    file.fingerprint = questions_.ask(*file.input, question);
  }

  void inspect(InboxFile& file, bool compares, bool hashes_all) {
    if (file.listing_error) throw Error(*file.listing_error);
    if (compares || hashes_all || !file.input->stored_size()) take_whole_fingerprint(file);
    const bool is_fresh = file.quiet_in.count() > 0;
    std::optional<bool> ends_whole;
    bool shows_truncation = false;
    if (is_fresh) {
      const auto content = file.input->open({.binary = true, .control = control_});
      shows_truncation = file.input->archive() != nullptr
                             ? !content->seekable()
                             : !content->compression().empty() &&
                                   without_compression(file.record.name) != file.record.name;
      if (content->seekable()) {
        const std::uint64_t size = content->size().value_or(0);
        std::string last_bytes(std::min<std::uint64_t>(size, kMaxSeparatorBytes), '\0');
        content->read_at(size - last_bytes.size(), last_bytes);
        ends_whole = ends_in_record_end(last_bytes, options_);
      }
    }
    if (is_fresh && !ends_whole.has_value()) take_whole_fingerprint(file);
    if (file.fingerprint) {
      note_fingerprint(*file.fingerprint, file.record);
      ends_whole = file.fingerprint->ends_in_record_end;
      if (compares) note_if_same(file, *file.fingerprint);
    }
    if (!is_fresh || !file.same_as.empty()) return;
    // A truncated compressed file or member would have failed above, so this one is complete.
    if (shows_truncation) return take_as_finished(file);
    file.is_unfinished = contract_.trailer ? !questions_.ask(*file.input, AskEndsInTrailer())
                                           : !ends_whole.value_or(true);
  }

  // Whether the load of `loaded` took all its records, and left none waiting.
  [[nodiscard]] bool is_read_to_end(const LedgerPart& loaded) const {
    const Ending ending = ledger_.ending_of(*loaded.input);
    return !loaded.is_last() || ending == Ending::kWhole || ending == Ending::kOpen ||
           !loaded.part->holds_records() || options_.skip_footer > 0 || options_.limit;
  }

  void note_if_same(InboxFile& file, const Fingerprint& fingerprint) {
    if (!file.input->file_status()) return;
    for (const LedgerPart& loaded : ledger_.parts_with(fingerprint.hash)) {
      const std::string& name = loaded.input->last.name;
      const bool is_own = loaded.input == file.previous || (are_one_file(name, file.record.name) &&
                                                            ledger_.named(name) == loaded.input);
      if (is_own && loaded.is_last() &&
          (is_read_to_end(loaded) || boundary_after(file, loaded) == Boundary::kAtEnd)) {
        file.same_as = fingerprint.hash;
        return;
      }
    }
  }

  // Files are compared without their tails. Finding one costs as much as a small read, so that is
  // done only for a file whose first lines another has too.
  void leave_out_tails() {
    if (options_.skip_footer) return;
    const auto start_of = [](const InboxFile& file) {
      return file.record.marks.substr(0, 2 * kMarkDigits);
    };
    std::unordered_map<std::string, std::size_t> files_by_start;
    for (const InboxFile& file : candidates_) ++files_by_start[start_of(file)];
    for_each([&](InboxFile& file) {
      if (!file.fingerprint || !file.same_as.empty()) return;
      if (file.previous != nullptr || files_by_start.at(start_of(file)) > 1 ||
          ledger_.has_start(start_of(file)) ||
          !ledger_.sizes_of_prefixes(file.record.marks).empty()) {
        leave_out_tail(file, *file.fingerprint);
      }
    });
  }

  void leave_out_tail(InboxFile& file, Fingerprint& whole) {
    const std::optional<std::uint64_t> begin = questions_.ask(*file.input, AskStartOfTail());
    if (!begin) return;
    hash_possible_prefixes(file, whole);
    Fingerprint body = questions_.ask(*file.input, AskBodyFingerprint{*begin});
    // A load that took the tail for records, as release 0.1.0 did, is known by all that it took.
    for (const auto& [size, hash] : whole.prefixes) {
      if (size > body.size && !ledger_.parts_with(hash).empty()) return;
      if (size <= body.size) body.prefixes.emplace(size, hash);
    }
    note_if_same(file, body);
    whole = std::move(body);
    note_fingerprint(whole, file.record);
  }

  void compare(InboxFile& file) {
    if (!file.fingerprint) return;
    hash_possible_prefixes(file, *file.fingerprint);
    if (!file.same_as.empty()) return;
    find_loaded_prefixes(file, *file.fingerprint);
    find_longer(file, *file.fingerprint, text_of(file));
  }

  // Hashes the file's prefixes at the sizes of the loaded parts and other candidates that its marks
  // match. Usually none do, and then the file is not read a second time.
  void hash_possible_prefixes(const InboxFile& file, Fingerprint& fingerprint) const {
    std::set<std::uint64_t> sizes;
    if (file.same_as.empty()) sizes = ledger_.sizes_of_prefixes(fingerprint.marks);
    if (file.previous != nullptr) {
      const auto own = fingerprint.prefixes.find(file.previous->last.size);
      const bool has_grown =
          own != fingerprint.prefixes.end() && own->second == file.previous->last.hash;
      if (has_grown) sizes.erase(sizes.begin(), sizes.upper_bound(own->first));
    }
    sizes.merge(sizes_.prefixes_of(fingerprint.marks));
    fingerprint.prefixes[fingerprint.size] = fingerprint.hash;
    std::erase_if(sizes, [&](std::uint64_t size) {
      return size == 0 || size > fingerprint.size || fingerprint.prefixes.contains(size);
    });
    if (!sizes.empty())
      fingerprint.prefixes.merge(
          questions_.ask(*file.input, AskFingerprint{{sizes.begin(), sizes.end()}, *sizes.rbegin()})
              .prefixes);
  }

  void find_loaded_prefixes(InboxFile& file, const Fingerprint& fingerprint) const {
    file.loaded_prefixes.clear();
    for (const auto& [size, hash] : fingerprint.prefixes) {
      std::map<std::uint64_t, Boundary> boundaries;  // Cached by the offset where a load ended.
      for (const LedgerPart& loaded : ledger_.parts_with(hash)) {
        if (!loaded.part->holds_records()) continue;
        const auto [boundary, is_new] = boundaries.try_emplace(loaded.part->end, Boundary::kAtEnd);
        if (is_new && !(size == fingerprint.size && is_read_to_end(loaded))) {
          boundary->second = boundary_after(file, loaded);
        }
        file.loaded_prefixes.push_back({loaded, boundary->second});
      }
    }
  }

  void find_longer(InboxFile& file, const Fingerprint& fingerprint, FileText& text) const {
    const bool is_open = file.record.ending == Ending::kOpen;
    // An incomplete first record matches every file with the same header, and so proves nothing.
    const std::string with_end = fingerprint.marks + std::string(fingerprint.mark_at_end());
    std::vector<const LoadedInput*> found;
    if (is_open) found = ledger_.longer_with(with_end, fingerprint.size);
    const bool ends_on_mark = !found.empty();
    if (!ends_on_mark && is_open && !text.has_record(true)) return;
    if (!ends_on_mark) found = ledger_.longer_with(fingerprint.marks, fingerprint.size);
    if (found.empty() || fingerprint.size == 0 || text.is_typed() || !text.has_record(false))
      return;

    constexpr std::uint64_t kLongestLineBreak = 2;
    const bool is_proven =
        ends_on_mark ||
        (!is_open && fingerprint.size - fingerprint.marked_size <= kLongestLineBreak);
    for (const LoadedInput* input : found) {
      file.longer.push_back(
          {input, is_proven ? LongerInput::Proof::kFull : LongerInput::Proof::kNone});
    }
  }

  // Only files that overlap or have changed are sniffed, since that costs as much as a small read.
  void detect_log(InboxFile& file) {
    const bool matters = file.previous != nullptr || file.original != nullptr ||
                         !file.loaded_prefixes.empty() || !file.longer.empty();
    if (!matters || !file.same_as.empty()) return;
    file.is_log = text_of(file).is_log();
    file.has_whole_record = text_of(file).has_record(true);
  }

  // Marks cannot always prove that a file is a prefix of a loaded one, and to skip it on a guess
  // could lose records. So in this one case the loaded file is opened again.
  void prove_longer(InboxFile& file) const {
    std::vector<LongerInput> kept;
    for (LongerInput longer : file.longer) {
      const InputRecord& loaded = longer.input->last;
      const bool would_skip = policy_.overlap_for(file.is_log) == OnOverlap::kSkip ||
                              are_one_file(file.record.name, loaded.name);
      if (longer.proof != LongerInput::Proof::kFull && would_skip) {
        const std::optional<std::string> prefix = hash_of_prefix(loaded, file.record.size);
        if (prefix && *prefix != file.record.hash) continue;
        if (is_likely_cut_from(file, *longer.input)) longer.proof = LongerInput::Proof::kLikely;
        if (prefix) longer.proof = LongerInput::Proof::kFull;
      }
      kept.push_back(longer);
    }
    file.longer = std::move(kept);
  }

  // No two logs share so many first lines by chance. For other files, the contract must ask for
  // copies to be skipped, and the file must end within a record although the loaded one did not.
  [[nodiscard]] bool is_likely_cut_from(const InboxFile& file, const LoadedInput& loaded) const {
    if (file.is_log && file.record.marks.size() >= kLinesMarkedEach * kMarkDigits) return true;
    return policy_.on_overlap && file.record.ending == Ending::kOpen &&
           ledger_.ending_of(loaded) != Ending::kOpen;
  }

  // None if the loaded file is gone or cannot be read, as in cold storage.
  [[nodiscard]] std::optional<std::string> hash_of_prefix(const InputRecord& loaded,
                                                          std::uint64_t size) const {
    try {
      Fingerprint fingerprint;
      if (listing_.find_again(loaded, {size}, fingerprint, control_))
        return fingerprint.prefixes[size];
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kIo) throw;
    }
    return std::nullopt;
  }

  // An unfinished file waits, unless it grows by whole records, or is a log that will not be quiet
  // in time, as its writer may never pause. Those are read up to their last record end.
  void hold_if_unfinished(InboxFile& file, std::chrono::duration<double> wait_left) {
    if (!file.is_unfinished) return;
    if (contract_.trailer) {
      file.waits_for = "its trailer";
      return;
    }
    file.is_log = text_of(file).is_log();
    const bool grows_by_records =
        std::ranges::any_of(file.loaded_prefixes, [&](const LoadedPrefix& prefix) {
          return (prefix.input == file.previous || file.is_log) &&
                 prefix.boundary == Boundary::kAfterRecordEnd;
        });
    if (grows_by_records || (file.is_log && file.quiet_in > wait_left)) return;
    file.waits_for = "the end of its last record";
  }

  // Finds each file's original among the candidates that start with all of it: the same file under
  // another compression, or else the longest. Of equal files, one that the table knows wins, and
  // then the first.
  void link_originals() {
    const auto rank = [this](const InboxFile& file) {
      return std::tuple(file.record.size, !file.same_as.empty(),
                        file.prefix_from(file.previous) != nullptr, file.previous != nullptr,
                        candidates_.data() - &file);
    };
    std::unordered_map<std::string_view, const InboxFile*> by_hash;
    std::unordered_multimap<std::string_view, const InboxFile*> by_name;
    for (const InboxFile& file : candidates_) {
      if (!file.is_ready() || !file.fingerprint) continue;
      by_name.emplace(without_compression(file.record.name), &file);
      for (const auto& [size, hash] : file.fingerprint->prefixes) {
        const InboxFile*& best = by_hash[hash];
        if (best == nullptr || rank(file) > rank(*best)) best = &file;
      }
    }
    for_each([&](InboxFile& file) {
      if (!file.same_as.empty()) return;
      const InboxFile* original = by_hash.at(file.record.hash);
      for (auto [next, end] = by_name.equal_range(without_compression(file.record.name));
           next != end; ++next) {
        const InboxFile& other = *next->second;
        const auto prefix = other.fingerprint->prefixes.find(file.record.size);
        if (prefix != other.fingerprint->prefixes.end() && prefix->second == file.record.hash &&
            rank(other) > rank(file)) {
          original = &other;
        }
      }
      // A file with only a header is a prefix of many, but no copy of them.
      if (original != &file && text_of(file).has_record(false)) file.original = original;
    });
  }

  const Contract& contract_;
  const Options& options_;
  const InboxPolicy& policy_;
  const Listing& listing_;
  const Ledger& ledger_;
  FileQuestions& questions_;
  const Control* control_;
  std::vector<InboxFile>& candidates_;
  std::vector<FileText> texts_;  // One for each candidate.
  SizesByMarks sizes_;           // Of the candidates that may be a prefix of another.
};

}  // namespace

void inspect_files(Listing& listing, const Contract& contract,
                   std::chrono::duration<double> wait_left, bool hashes_all,
                   const Control* control) {
  Inspector(listing, contract, control).run(wait_left, hashes_all);
}

void note_fingerprint(const Fingerprint& fingerprint, InputRecord& record) {
  record.size = fingerprint.size;
  record.hash = fingerprint.hash;
  record.marks = fingerprint.marks;
  record.ending = fingerprint.ends_in_record_end ? Ending::kWhole : Ending::kOpen;
}

}  // namespace cleave
