#include "contract/feeds/file_feed.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <unordered_set>

#include "contract/feeds/decision.h"
#include "contract/feeds/file_names.h"
#include "contract/feeds/inbox.h"
#include "contract/feeds/survey.h"
#include "contract/sidecar.h"
#include "contract/stored_file.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "io/url.h"

namespace cleave {
namespace {

using Seconds = std::chrono::duration<double>;
using WallClock = std::chrono::system_clock;

// A run waits this long at most for files to become quiet, and leaves the others to a later one.
constexpr Seconds kLongestWait{5};
constexpr std::size_t kMostFileNotes = 20;

void add_some(std::vector<std::string> notes, std::string_view others, Intake& intake) {
  if (const std::size_t count = notes.size(); count > kMostFileNotes) {
    notes.resize(kMostFileNotes);
    notes.push_back(fmt::format("{} {}", counted(count - kMostFileNotes, "more file"), others));
  }
  std::ranges::move(notes, std::back_inserter(intake.notes));
}

// Where many files lack their last record end, their writer never adds one. To keep them all apart
// would fill the table with small files, and an upload that has stalled is among the newest.
std::set<std::string, std::less<>> newest_open_files(const std::vector<Delivery>& deliveries) {
  constexpr std::size_t kMostApart = 16;
  std::multimap<std::optional<WallClock::time_point>, std::string_view, std::greater<>> open;
  for (const Delivery& delivery : deliveries) {
    const std::optional<FileStatus> status = delivery.input->file_status();
    if (status && delivery.record.ending == Ending::kOpen) {
      open.emplace(status->modified, delivery.record.location);
    }
  }
  std::set<std::string, std::less<>> locations;
  for (const auto& [modified, location] : open) {
    if (locations.size() < kMostApart) locations.emplace(location);
  }
  return locations;
}

// The inbox at one moment, set against the ledger.
struct Listing {
  Inputs inputs;
  std::vector<Arrival> arrivals;
  Elsewhere elsewhere;
};

class FileFeed final : public Feed {
 public:
  FileFeed(const Contract& contract, std::vector<std::string> locations,
           std::vector<std::string> outputs, const Control* control)
      : contract_(contract),
        locations_(std::move(locations)),
        outputs_(std::move(outputs)),
        control_(control) {}

  void check_before_first_load(const Table& table) override { list(table); }

  Intake take(const Destination& destination) override {
    const bool appends = contract_.plan.mode == LoadMode::kAppend;
    KnownFiles known = KnownFiles::unpack(appends ? destination.table.known_files() : std::nullopt);
    const Ledger ledger(destination.state, known);
    FileNames names(destination, ledger);
    Listing listing = survey(destination.table, ledger, names, kLongestWait);
    if (wait_for_quiet(listing.arrivals)) listing = survey(destination.table, ledger, names, {});

    Intake intake;
    is_hash_late_ = false;
    const std::vector<LeftOut> left_out =
        appends ? take_new(listing, ledger, names, intake) : take_all(listing, intake);
    note_waiting_files(listing.arrivals, intake);
    intake.held = held_;
    check_sidecars(intake);
    if (destination.load != nullptr && learn(left_out, ledger, known)) {
      destination.load->keep_known_files(known.pack());
    }
    return intake;
  }

  void beside_read(Intake& intake) override {
    for (Delivery& delivery : intake.deliveries) {
      if (!delivery.record.hash.empty()) continue;
      note_fingerprint(take_fingerprint(*delivery.input, {}, control_), contract_.reading,
                       delivery.record);
      // The read may have seen other bytes than the hash did.
      is_hash_late_ = is_hash_late_ || may_have_changed(delivery);
    }
    hashes_first_ = hashes_first_ || is_hash_late_;
  }

  void after_read(Delivery& delivery, std::vector<std::string>& notes) override {
    InputRecord& record = delivery.record;
    record.end = delivery.extent.end;
    const Options& options = contract_.reading;
    const bool may_wait = delivery.extent.whole_records_only ||
                          (delivery.extent.may_grow && record.ending == Ending::kOpen);
    if (!may_wait || options.skip_footer > 0 || options.limit ||
        text_at(*delivery.input, {options.in.encoding, options.from == "framed"}, record.end, 1)
            .empty()) {
      return;
    }
    record.ending = Ending::kWaiting;
    notes.push_back(
        fmt::format("the last record of {} waits for its end, or until the file is quiet",
                    visible(record.location)));
  }

  // A new file without records is a delivery all the same, which a rule may object to.
  [[nodiscard]] NoRecords without_records(const Intake& intake) const override {
    const auto is_growing = [](const Delivery& delivery) {
      return delivery.record.begin > 0 || delivery.record.ending == Ending::kWaiting;
    };
    return intake.replaced.empty() && std::ranges::all_of(intake.deliveries, is_growing)
               ? NoRecords::kNothingNew
               : NoRecords::kCheckedLoad;
  }

  void verify(const Delivery& delivery) const override {
    require_unchanged(delivery);
    const RecordCounts& counts = delivery.record.records;
    if (const auto claims = claims_.find(delivery.record.location); claims != claims_.end()) {
      verify_rows(*delivery.input, claims->second, delivery.earlier_records + counts.read());
    }
    if (corrections_.contains(delivery.record.location) && counts.loaded + counts.filtered == 0 &&
        contract_.plan.max_drop < 1) {
      throw Error(
          ErrorKind::kRefused,
          fmt::format("{} now has no rows, and would withdraw all that were loaded from it. "
                      "If it is being sent again, run when that is done. If it is meant to "
                      "be empty, allow that with a rule `row_count: {{min: 0}}`",
                      visible(delivery.record.location)),
          {.file = delivery.record.location});
    }
  }

  bool hold(const HeldFile& file) override {
    const auto seen = sightings_.find(location_of(file.location));
    if (!contract_.inbox.holds_bad_files || !can_repeat() || seen == sightings_.end() ||
        seen->second.is_held || seen->second.is_needed) {
      return false;
    }
    seen->second.is_held = true;
    held_.push_back({seen->first, file.reason});
    return true;
  }

  [[nodiscard]] bool can_repeat() const override { return pipes_.empty(); }

 private:
  // What this run has found out about a file, which still holds if it lists the inbox again.
  struct Sighting {
    std::string stamp;
    std::uint64_t stored_size = 0;
    std::int64_t version = 0;
    WallClock::time_point changed;
    bool was_fresh = false;
    std::optional<Fingerprint> print;
    bool is_held = false;
    bool is_needed = false;  // To overwrite without it would drop rows of the table.
  };

  Inputs list(const Table& table) {
    Inputs inputs;
    try {
      inputs = list_inbox(contract_.settings, locations_, control_);
    } catch (const Error& fault) {
      throw ListingFailed(fault);
    }
    refuse_to_replace_input(table.path(), inputs);
    for (const std::string& output : outputs_) refuse_to_replace_input(output, inputs);
    for (auto& input : inputs) {
      // What a pipe has delivered is kept by the object that first read it.
      if (!input->file_status()) input = pipes_.emplace(input->name(), input).first->second;
    }
    return inputs;
  }

  Arrival arrival_of(const std::shared_ptr<Input>& input, InputRecord record,
                     const Ledger& ledger) {
    const std::optional<FileStatus> status = input->file_status();
    const auto now = WallClock::now();
    const auto quiet_in = [&](const Sighting& sighting) {
      const Seconds left = contract_.inbox.quiet_for - (now - sighting.changed);
      return status && status->modified ? std::max(left, Seconds()) : Seconds();
    };
    const auto [entry, is_new] = sightings_.try_emplace(record.location);
    Sighting& seen = entry->second;
    if (is_new || seen.stamp != input->stamp() || seen.stored_size != record.stored_size) {
      seen.stamp = input->stamp();
      seen.stored_size = record.stored_size;
      // A server's clock may be ahead of ours.
      seen.changed = std::min(now, status.value_or(FileStatus()).modified.value_or(now));
      seen.was_fresh = quiet_in(seen).count() > 0;
      seen.print.reset();
    }
    if (std::exchange(seen.version, record.modified_ns) != record.modified_ns) seen.print.reset();
    Arrival file{.input = input,
                 .own = status ? ledger.named(record.name) : nullptr,
                 .print = seen.print,
                 .quiet_in = quiet_in(seen),
                 .was_fresh = seen.was_fresh};
    file.record = std::move(record);
    return file;
  }

  Listing survey(const Table& table, const Ledger& ledger, FileNames& names, Seconds patience) {
    const LoadMode mode = contract_.plan.mode;
    Listing listing{list(table)};
    std::unordered_set<const LoadedInput*> present;
    for (const auto& input : listing.inputs) {
      InputRecord record = names.record_of(*input);
      const LoadedInput* own = *present.insert(ledger.named(record.name)).first;
      if (mode == LoadMode::kAppend) {
        if (const std::string_view within = ledger.settled_within(record); !within.empty()) {
          if (own == nullptr || own->last.hash != within) listing.elsewhere.emplace(within, input);
          continue;
        }
      }
      const auto seen = sightings_.find(record.location);
      if (seen != sightings_.end() && seen->second.is_held) continue;
      listing.arrivals.push_back(arrival_of(input, std::move(record), ledger));
    }
    for (Arrival& file : listing.arrivals) {
      // `a.csv.gz` is the file that was loaded as `a.csv`, unless that is still there.
      const LoadedInput* alike = ledger.named_alike(file.record.name);
      if (file.own == nullptr && !present.contains(alike) && file.input->file_status())
        file.own = alike;
      sightings_.at(file.record.location).is_needed =
          mode == LoadMode::kOverwrite
              ? ledger.state().has_rows()
              : mode == LoadMode::kOverwritePartitions && file.own != nullptr;
    }
    Survey{contract_, ledger, listing.inputs, patience, hashes_first_, control_}.examine(
        listing.arrivals);
    for (const Arrival& file : listing.arrivals)
      sightings_[file.record.location].print = file.print;
    return listing;
  }

  // Returns whether there was a file to wait for.
  [[nodiscard]] bool wait_for_quiet(const std::vector<Arrival>& arrivals) {
    constexpr std::chrono::milliseconds kNap{20};
    Seconds longest{};
    for (const Arrival& file : arrivals) {
      if (!file.waits_for.empty() && file.quiet_in <= kLongestWait) {
        longest = std::max(longest, file.quiet_in);
      }
    }
    for (const auto end = std::chrono::steady_clock::now() + longest;
         std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(kNap)) {
      if (control_ != nullptr) control_->throw_if_cancelled();
    }
    return longest.count() > 0;
  }

  // Holds the file back, or else throws.
  void give_up_on(const std::string& location, const Error& fault) {
    if (!hold({location, fault.what()})) throw Error(fault);
  }

  std::vector<LeftOut> take_all(const Listing& listing, Intake& intake) {
    bool is_incomplete = false;
    for (const Arrival& file : listing.arrivals) {
      if (file.fault) give_up_on(file.record.location, *file.fault);
      if (file.is_ready()) intake.deliveries.push_back(delivery_of(file));
      is_incomplete |= !file.waits_for.empty() && sightings_.at(file.record.location).is_needed;
    }
    if (is_incomplete) {
      intake.deliveries.clear();
      intake.notes.emplace_back("nothing is overwritten until the files that wait are ready");
    }
    return {};
  }

  std::vector<LeftOut> take_new(const Listing& listing, const Ledger& ledger, FileNames& names,
                                Intake& intake) {
    Decision decision =
        decide(listing.arrivals, ledger.state(), listing.elsewhere, contract_.inbox);
    for (const Arrival& file : listing.arrivals) {
      if (!file.fault) continue;
      // An input of release 0.1.0 was opened only for its marks. It may be in cold storage by now.
      if (ledger.is_unchanged(file.record) && file.own->last.ending == Ending::kUnknown) {
        decision.left_out.push_back({&file, file.own->last.hash});
      } else {
        give_up_on(file.record.location, *file.fault);
      }
    }
    for (const auto& [location, question] : decision.questions) {
      const std::size_t others =
          contract_.inbox.holds_bad_files ? 0 : decision.questions.size() - 1;
      const std::string more =
          others == 0 ? "" : fmt::format(" (and {} too)", counted(others, "other file"));
      give_up_on(location, Error(ErrorKind::kRefused, question + more, {.file = location}));
    }
    intake.deliveries = std::move(decision.deliveries);
    add_some(std::move(decision.notes), "had been loaded in part", intake);
    std::vector<std::string> notes;
    for (const LeftOut& entry : decision.left_out) {
      if (!entry.note.empty()) notes.push_back(entry.note);
    }
    add_some(std::move(notes), "had nothing to add", intake);
    add_corrections(decision, listing, ledger, names, intake);
    intake.may_go_on = newest_open_files(intake.deliveries);
    return std::move(decision.left_out);
  }

  // Inputs whose rows share data files with replaced ones must be read again with them.
  void add_corrections(const Decision& decision, const Listing& listing, const Ledger& ledger,
                       FileNames& names, Intake& intake) {
    corrections_.clear();
    for (const Arrival* file : decision.corrections) {
      intake.replaced.push_back(file->own->last.name);
      corrections_.insert(file->record.location);
    }
    if (intake.replaced.empty()) return;
    const Place place{.file = decision.corrections.front()->record.location};
    std::vector<InputRecord> companions;
    try {
      companions = ledger.state().companions(intake.replaced);
    } catch (const Error& fault) {
      throw Error(fault.kind(), fault.what(), place);
    }
    for (const InputRecord& other : companions) {
      std::optional<Delivery> again = read_again(other, listing, names);
      if (!again) {
        throw Error(ErrorKind::kRefused,
                    fmt::format("the rows to replace, of {}, share data files with those of {}, "
                                "which is gone or has changed; put that back as it was loaded",
                                visible(place.file), visible(other.location)),
                    place);
      }
      std::erase_if(intake.deliveries,
                    [&](const Delivery& taken) { return taken.record.name == again->record.name; });
      intake.deliveries.push_back(*std::move(again));
      intake.replaced.push_back(other.name);
    }
  }

  std::optional<Delivery> read_again(const InputRecord& loaded, const Listing& listing,
                                     FileNames& names) const {
    Inputs candidates{names.find(loaded.name, listing.inputs, control_)};
    // It may have been compressed or renamed.
    for (auto [next, end] = listing.elsewhere.equal_range(loaded.hash); next != end; ++next) {
      candidates.push_back(next->second);
    }
    for (const Arrival& file : listing.arrivals) {
      const auto is_loaded = [&](const Start& start) { return start.part->hash == loaded.hash; };
      if (file.same_as == loaded.hash || std::ranges::any_of(file.starts, is_loaded)) {
        candidates.push_back(file.input);
      }
    }
    for (const auto& input : candidates) {
      if (!input) continue;
      Fingerprint print = take_fingerprint(*input, {loaded.size}, control_);
      if (loaded.size > 0 && print.prefixes[loaded.size] != loaded.hash) continue;
      Delivery delivery{input, names.record_of(*input)};
      note_fingerprint(print, contract_.reading, delivery.record);
      return delivery;
    }
    return std::nullopt;
  }

  static void note_waiting_files(const std::vector<Arrival>& arrivals, Intake& intake) {
    std::vector<std::string> notes;
    for (const Arrival& file : arrivals) {
      if (file.waits_for.empty()) continue;
      notes.push_back(
          fmt::format("{} waits for {}", visible(file.record.location), file.waits_for));
    }
    add_some(std::move(notes), "must wait", intake);
  }

  void check_sidecars(const Intake& intake) {
    const Sidecars sidecars(contract_.settings["sidecar"]);
    const std::vector<Delivery>& deliveries = intake.deliveries;
    std::vector<std::vector<Claim>> claims(deliveries.size());
    std::vector<std::optional<Error>> faults(deliveries.size());
    parallel_for(contract_.reading.thread_count(), deliveries.size(), [&](std::size_t at) {
      Input& input = *deliveries[at].input;
      try {
        claims[at] = sidecars.claims_about(input, control_);
        verify_bytes(input, claims[at], control_);
      } catch (const Error& fault) {
        if (fault.kind() != ErrorKind::kRefused) throw;
        faults[at].emplace(fault.kind(), fault.what(), Place{.file = input.name()});
      }
    });
    FileFaults found(*this);
    for (const std::optional<Error>& fault : faults) {
      if (fault) found.collect([&] { throw Error(*fault); });
    }
    found.throw_first();
    claims_.clear();
    for (std::size_t at = 0; at < claims.size(); ++at) {
      if (!claims[at].empty()) claims_[deliveries[at].record.location] = std::move(claims[at]);
    }
  }

  // Notes the files that need not be opened again. Returns whether that changed anything.
  static bool learn(const std::vector<LeftOut>& left_out, const Ledger& ledger, KnownFiles& known) {
    bool has_learned = false;
    for (const auto& [file, within, note] : left_out) {
      const InputRecord& record = file->record;
      for (const PartOf& loaded : ledger.parts_with(record.hash)) {
        if (loaded.part->ending != Ending::kUnknown) continue;
        has_learned |=
            known.supplements.try_emplace(record.hash, record.marks, record.ending).second;
      }
      if (record.modified_ns == 0) continue;
      known.files[record.name] = {record.stored_size, record.modified_ns, within};
      has_learned = true;
    }
    return has_learned;
  }

  // A server refuses a read of a file that has changed. On a disk, we have to look.
  static bool may_have_changed(const Delivery& delivery) {
    const Input& input = *delivery.input;
    if (!input.file_status() || is_remote(input.name())) return false;
    const std::shared_ptr<Input> now = find_local_file(input.name());
    // If it was moved away or another took its place, what was read is still a whole file.
    if (!now || !is_same_file(input, *now)) return false;
    const std::int64_t version = now->file_status().value_or(FileStatus()).version;
    return version != delivery.record.modified_ns || now->stamp() != input.stamp();
  }

  void require_unchanged(const Delivery& delivery) const {
    if (is_hash_late_) throw StartOver();
    const InputRecord& record = delivery.record;
    if (!may_have_changed(delivery)) return;
    if (take_fingerprint(*delivery.input, {}, control_).hash == record.hash) return;
    throw Error(ErrorKind::kIo,
                fmt::format("{} changed while it was being read; run again when its writer is done",
                            visible(record.location)),
                {.file = record.location});
  }

  const Contract& contract_;
  const std::vector<std::string> locations_;
  const std::vector<std::string> outputs_;
  const Control* control_;
  std::map<std::string, std::shared_ptr<Input>> pipes_;
  bool is_hash_late_ = false;
  bool hashes_first_ = false;

  // These go by location.
  std::map<std::string, Sighting> sightings_;
  std::map<std::string, std::vector<Claim>> claims_;
  std::set<std::string> corrections_;
  std::vector<HeldFile> held_;
};

}  // namespace

std::unique_ptr<Feed> file_feed(const Contract& contract, std::vector<std::string> locations,
                                std::vector<std::string> outputs, const Control* control) {
  return std::make_unique<FileFeed>(contract, std::move(locations), std::move(outputs), control);
}

}  // namespace cleave
