#include "contract/feeds/files/file_feed.h"

#include <fmt/format.h>

#include <algorithm>

#include "contract/feeds/files/corrections.h"
#include "contract/feeds/files/decision.h"
#include "contract/feeds/files/freshness.h"
#include "contract/feeds/files/inbox.h"
#include "contract/feeds/files/inspection.h"
#include "contract/feeds/files/sidecar.h"
#include "contract/stored_file.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "io/local/local_input.h"
#include "io/locations.h"

namespace cleave {
namespace {

constexpr std::size_t kMostFileNotes = 20;

void add_some(std::vector<std::string> notes, std::string_view others, Intake& intake) {
  if (const std::size_t count = notes.size(); count > kMostFileNotes) {
    notes.resize(kMostFileNotes);
    notes.push_back(fmt::format("{} {}", counted(count - kMostFileNotes, "more file"), others));
  }
  std::ranges::move(notes, std::back_inserter(intake.notes));
}

class FileFeed final : public Feed {
 public:
  FileFeed(const Contract& contract, std::vector<std::string> locations,
           std::vector<std::string> outputs, const Control* control)
      : contract_(contract),
        locations_(std::move(locations)),
        outputs_(std::move(outputs)),
        control_(control),
        freshness_(contract.inbox.quiet_for) {}

  void check_before_first_load(const Table& table) override { list(table); }

  Intake take(const Destination& destination) override {
    const bool appends = contract_.plan.mode == LoadMode::kAppend;
    KnownFiles known = KnownFiles::unpack(appends ? destination.table.known_files() : std::nullopt);
    const Ledger ledger(destination.state, known);
    FileNames names(destination, ledger);
    Listing first{ledger, names, list(destination.table)};
    survey(first, kLongestWait);
    std::optional<Listing> second;
    if (wait_for_quiet(first.arrivals, control_)) {
      survey(second.emplace(Listing{ledger, names, list(destination.table)}), {});
    }
    const Listing& listing = second ? *second : first;

    Intake intake;
    is_hash_late_ = false;
    std::vector<LeftOut> left_out;
    if (appends) {
      left_out = take_new(listing, intake);
    } else {
      take_all(listing, intake);
    }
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
    if (!intake.replaced.empty() || !std::ranges::all_of(intake.deliveries, is_growing)) {
      return NoRecords::kCheckedLoad;
    }
    return intake.rereads() ? NoRecords::kUncheckedLoad : NoRecords::kNothingNew;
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

  bool hold(const BadFile& file) override {
    const std::string location = location_of(file.location);
    if (!can_repeat() || may_be_held_.erase(location) == 0) return false;
    held_.push_back({location, file.reason});
    return true;
  }

  [[nodiscard]] bool can_repeat() const override { return pipes_.empty(); }

 private:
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

  // Whether to overwrite without this file would drop rows that the table has from it.
  [[nodiscard]] bool is_needed(const Arrival& file, const TableState& state) const {
    const LoadMode mode = contract_.plan.mode;
    return mode == LoadMode::kOverwrite
               ? state.has_rows()
               : mode == LoadMode::kOverwritePartitions && file.own != nullptr;
  }

  void survey(Listing& listing, std::chrono::duration<double> patience) {
    listing.sort_out(contract_.plan.mode == LoadMode::kAppend);
    std::set<std::string_view> held;
    for (const BadFile& file : held_) held.insert(file.location);
    std::erase_if(listing.arrivals,
                  [&](const Arrival& file) { return held.contains(file.record.location); });
    for (Arrival& file : listing.arrivals) {
      freshness_.see(file);
      if (contract_.inbox.holds_bad_files && !is_needed(file, listing.ledger.state())) {
        may_be_held_.insert(file.record.location);
      }
    }
    Survey{contract_, patience, hashes_first_, control_}.examine(listing);
    for (const Arrival& file : listing.arrivals) freshness_.keep_fingerprint(file);
  }

  // Holds the file back, or else throws.
  void give_up_on(const std::string& location, const Error& fault) {
    if (!hold({location, fault.what()})) throw Error(fault);
  }

  void take_all(const Listing& listing, Intake& intake) {
    bool is_incomplete = false;
    for (const Arrival& file : listing.arrivals) {
      if (file.fault) give_up_on(file.record.location, *file.fault);
      if (file.is_ready()) intake.deliveries.push_back(delivery_of(file));
      is_incomplete |= !file.waits_for.empty() && is_needed(file, listing.ledger.state());
    }
    if (is_incomplete) {
      intake.deliveries.clear();
      intake.notes.emplace_back("nothing is overwritten until the files that wait are ready");
    }
  }

  std::vector<LeftOut> take_new(const Listing& listing, Intake& intake) {
    const Ledger& ledger = listing.ledger;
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
    for (const Arrival* file : decision.waiting) {
      intake.notes.push_back(
          fmt::format("{} waits for its first record", visible(file->record.location)));
    }
    corrections_.clear();
    for (const auto& [file, replaced] : decision.corrections)
      corrections_.insert(file->record.location);
    add_corrections(decision.corrections, listing, contract_.reading, control_, intake);
    intake.may_go_on = newest_open_files(intake.deliveries);
    return std::move(decision.left_out);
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
      if (fault) found.add(*fault);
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
    const LocalFile* file = input.local_file();
    if (file == nullptr || !input.file_status()) return false;
    const std::shared_ptr<Input> now = find_local_file(input.name());
    // If it was moved away or another took its place, what was read is still a whole file.
    if (!now || now->local_file()->identity != file->identity) return false;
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
  Freshness freshness_;
  std::map<std::string, std::shared_ptr<Input>> pipes_;
  bool is_hash_late_ = false;  // A file changed before `beside_read` had hashed it.
  bool hashes_first_ = false;  // That has happened, so nothing is left to `beside_read` any more.

  // These go by location.
  std::set<std::string> may_be_held_;
  std::map<std::string, std::vector<Claim>> claims_;
  std::set<std::string> corrections_;
  std::vector<BadFile> held_;
};

}  // namespace

std::unique_ptr<Feed> file_feed(const Contract& contract, std::vector<std::string> locations,
                                std::vector<std::string> outputs, const Control* control) {
  return std::make_unique<FileFeed>(contract, std::move(locations), std::move(outputs), control);
}

}  // namespace cleave
