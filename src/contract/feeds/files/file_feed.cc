// `file_feed` of feed.h.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "contract/feeds/files/decision.h"
#include "contract/feeds/files/freshness.h"
#include "contract/feeds/files/inbox.h"
#include "contract/feeds/files/questions.h"
#include "contract/feeds/files/sidecar_check.h"
#include "contract/feeds/files/source_tables.h"
#include "core/strings.h"
#include "io/local/local_input.h"
#include "io/locations.h"

namespace cleave {
namespace {

constexpr std::size_t kMostFileNotes = 20;

void add_notes(std::vector<std::string> notes, std::string_view others, FeedBatch& batch) {
  if (const std::size_t count = notes.size(); count > kMostFileNotes) {
    notes.resize(kMostFileNotes);
    notes.push_back(fmt::format("{} {}", counted(count - kMostFileNotes, "more file"), others));
  }
  std::ranges::move(notes, std::back_inserter(batch.notes));
}

class FileFeed final : public Feed {
 public:
  FileFeed(const Contract& contract, const FeedOptions& options)
      : contract_(contract),
        locations_(contract.required_sources()),
        outputs_(options.outputs),
        control_(&options.control),
        filter_(contract.settings, locations_),
        freshness_(contract.inbox.quiet_for) {}

  void check_before_first_load(const Table& table, const FileQuestions& questions) override {
    list(table, questions);
  }

  FeedBatch next_batch(const Destination& destination) override {
    questions_ = destination.questions;
    const bool appends = adds_to_table(contract_.plan.mode);
    KnownFiles known = KnownFiles::unpack(appends ? destination.table.known_files() : std::nullopt);
    const Ledger ledger(destination.state, known);
    FileNames names(destination, ledger);
    const unsigned threads = contract_.reading.thread_count();
    const auto listed = [&] {
      std::vector<LocatedFile> files = list(destination.table, *questions_);
      if (appends) require_grown_tables(whole_files(files), destination.state, names);
      return files;
    };
    Listing first(ledger, names, listed(), *questions_, threads, control_);
    inspect(first, kLongestWait);
    std::optional<Listing> second;
    if (wait_for_quiet(first.candidates, control_)) {
      inspect(second.emplace(ledger, names, listed(), *questions_, threads, control_), {});
    }
    const Listing& listing = second ? *second : first;

    FeedBatch batch;
    is_hash_late_ = false;
    std::vector<SkippedFile> skipped;
    if (appends) {
      skipped = take_new(listing, batch);
    } else {
      take_all(listing, batch);
    }
    std::vector<std::string> waiting;
    for (const InboxFile& file : listing.candidates) {
      if (file.waits_for.empty()) continue;
      waiting.push_back(visible(file.record.location) + " waits for " + file.waits_for);
    }
    add_notes(std::move(waiting), "must wait", batch);
    batch.held = held_;
    FileRefusals refusals(*this);
    for (const Error& error : sidecars_.start(contract_, listing, batch.deliveries, control_)) {
      refusals.add(error);
    }
    refusals.throw_first();
    for (const Delivery& delivery : batch.deliveries) {
      if (delivery.record.hash.empty()) questions_->ask_ahead(*delivery.input, AskFingerprint());
    }
    if (destination.load == nullptr) return batch;
    bool is_cache_stale = cache_skipped(skipped, ledger, known);
    for (const auto& [key, archive] : listing.opened_archives) {
      is_cache_stale |= std::exchange(known.archives[key], archive) != archive;
    }
    if (is_cache_stale) destination.load->keep_known_files(known.pack());
    return batch;
  }

  void during_read(FeedBatch& batch) override {
    questions_->for_each(1, batch.deliveries.size(), [&](std::size_t at) {
      Delivery& delivery = batch.deliveries[at];
      if (!delivery.record.hash.empty()) return;
      note_fingerprint(questions_->ask(*delivery.input, AskFingerprint()), delivery.record);
      // The read may have seen other bytes than the hash did.
      is_hash_late_ = is_hash_late_ || may_have_changed(delivery);
    });
    hashes_first_ = hashes_first_ || is_hash_late_;
  }

  void after_read(Delivery& delivery, std::vector<std::string>& notes) override {
    sidecars_.count_rows(delivery);
    InputRecord& record = delivery.record;
    record.end = delivery.extent.end;
    const Options& options = contract_.reading;
    const bool may_wait = delivery.extent.whole_records_only ||
                          (delivery.extent.may_grow && record.ending == Ending::kOpen);
    const bool waits =
        may_wait && options.skip_footer.value_or(0) == 0 && !options.limit &&
        questions_->ask(*delivery.input, AskIsLonger{record.end + delivery.extent.tail_bytes});
    if (delivery.extent.tail_bytes > 0 && adds_to_table(contract_.plan.mode)) {
      const Fingerprint body = questions_->ask(*delivery.input, AskBodyFingerprint{record.end});
      if (!may_have_changed(delivery)) note_fingerprint(body, record);
    }
    if (!waits) return;
    record.ending = Ending::kWaiting;
    notes.push_back(
        fmt::format("the last record of {} waits for its end, or until the file is quiet",
                    visible(record.location)));
  }

  // A new file without records is still a delivery, which a rule such as `row_count` may refuse.
  [[nodiscard]] NoRecords without_records(const FeedBatch& batch) const override {
    const auto is_growing = [](const Delivery& delivery) {
      return delivery.record.begin > 0 || delivery.record.ending == Ending::kWaiting;
    };
    if (!batch.replaced.empty() || !std::ranges::all_of(batch.deliveries, is_growing)) {
      return NoRecords::kCheckedLoad;
    }
    return batch.rereads() ? NoRecords::kUncheckedLoad : NoRecords::kNothingNew;
  }

  void verify(const Delivery& delivery) const override {
    require_unchanged(delivery);
    const RecordCounts& counts = delivery.record.records;
    sidecars_.verify_rows(delivery);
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
  std::vector<LocatedFile> list(const Table& table, const FileQuestions& questions) {
    std::vector<LocatedFile> files;
    try {
      files = list_inbox(filter_, locations_, control_, questions.search);
    } catch (const Error& error) {
      throw ListingFailed(error);
    }
    const Inputs inputs = whole_files(files);
    refuse_own_table(inputs, table.path());
    refuse_to_replace_input(table.path(), inputs);
    for (const std::string& output : outputs_) refuse_to_replace_input(output, inputs);
    for (auto& [input, pick] : files) {
      // A pipe's bytes are kept by the `Input` that first read them, so that one is reused.
      if (!input->file_status()) input = pipes_.emplace(input->name(), input).first->second;
    }
    return files;
  }

  // Whether an overwrite without this file would drop rows that the table has from it.
  [[nodiscard]] bool is_needed(const InboxFile& file, const TableState& state) const {
    const LoadMode mode = contract_.plan.mode;
    return mode == LoadMode::kOverwrite
               ? state.has_rows()
               : mode == LoadMode::kOverwritePartitions && file.previous != nullptr;
  }

  void inspect(Listing& listing, std::chrono::duration<double> wait_left) {
    listing.select_candidates(filter_, adds_to_table(contract_.plan.mode));
    std::set<std::string_view> held;
    for (const BadFile& file : held_) held.insert(file.location);
    std::erase_if(listing.candidates,
                  [&](const InboxFile& file) { return held.contains(file.record.location); });
    for (InboxFile& file : listing.candidates) {
      freshness_.observe(file);
      if (contract_.inbox.holds_bad_files && !is_needed(file, listing.ledger.state())) {
        may_be_held_.insert(file.record.location);
      }
    }
    inspect_files(listing, contract_, wait_left, hashes_first_, control_);
    for (const InboxFile& file : listing.candidates) freshness_.keep_fingerprint(file);
  }

  void hold_or_throw(const std::string& location, const Error& error) {
    if (!hold({location, error.what()})) throw Error(error);
  }

  void take_all(const Listing& listing, FeedBatch& batch) {
    bool is_incomplete = false;
    for (const InboxFile& file : listing.candidates) {
      if (file.error) hold_or_throw(file.record.location, *file.error);
      if (file.is_ready()) batch.deliveries.push_back(delivery_of(file));
      is_incomplete |= !file.waits_for.empty() && is_needed(file, listing.ledger.state());
    }
    if (is_incomplete) {
      batch.deliveries.clear();
      batch.notes.emplace_back("nothing is overwritten until the files that wait are ready");
    }
  }

  std::vector<SkippedFile> take_new(const Listing& listing, FeedBatch& batch) {
    const Ledger& ledger = listing.ledger;
    Decision decision = decide(listing.candidates, ledger.state(), listing.copies, contract_.inbox);
    for (const InboxFile& file : listing.candidates) {
      if (!file.error) continue;
      // A file that release 0.1.0 loaded was opened only to take its marks. It may be in cold
      // storage by now, which is no error.
      if (ledger.is_unchanged(file.record) && file.previous->last.ending == Ending::kUnknown) {
        decision.skipped.push_back({&file, file.previous->last.hash});
      } else {
        hold_or_throw(file.record.location, *file.error);
      }
    }
    for (const auto& [location, question] : decision.questions) {
      const std::size_t others =
          contract_.inbox.holds_bad_files ? 0 : decision.questions.size() - 1;
      const std::string more =
          others == 0 ? "" : fmt::format(" (and {} too)", counted(others, "other file"));
      hold_or_throw(location, Error(ErrorKind::kRefused, question + more, {.file = location}));
    }
    batch.deliveries = std::move(decision.deliveries);
    add_notes(std::move(decision.notes), "had been loaded in part", batch);
    add_notes(std::move(decision.skip_notes), "had nothing to add", batch);
    std::ranges::move(decision.wait_notes, std::back_inserter(batch.notes));
    corrections_.clear();
    for (const auto& [file, replaced] : decision.corrections)
      corrections_.insert(file->record.location);
    add_corrections(decision.corrections, listing, control_, batch);
    // In a merge, the later record of a key takes the place of the earlier one anyway.
    if (contract_.plan.mode == LoadMode::kAppend) withdraw_corrected_rejects(ledger.state(), batch);
    batch.open_ended = newest_open_files(batch.deliveries);
    return std::move(decision.skipped);
  }

  // Caches the files that need not be opened again. Returns whether `known` has changed.
  static bool cache_skipped(const std::vector<SkippedFile>& skipped, const Ledger& ledger,
                            KnownFiles& known) {
    bool has_changed = false;
    for (const auto& [file, contained_in] : skipped) {
      const InputRecord& record = file->record;
      for (const LedgerPart& loaded : ledger.parts_with(record.hash)) {
        if (loaded.part->ending != Ending::kUnknown) continue;
        has_changed |= known.legacy.try_emplace(record.hash, record.marks, record.ending).second;
      }
      if (record.modified_ns == 0) continue;
      known.files[record.name] = {record.stored_size, record.modified_ns, contained_in};
      has_changed = true;
    }
    return has_changed;
  }

  // A server refuses to go on with a file that has changed, so only local files need this check.
  static bool may_have_changed(const Delivery& delivery) {
    const Input& input = outermost(*delivery.input);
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
    if (questions_->ask(*delivery.input, AskFingerprint()).hash == record.hash) return;
    throw Error(ErrorKind::kIo,
                fmt::format("{} changed while it was being read; run again when its writer is done",
                            visible(record.location)),
                {.file = record.location});
  }

  const Contract& contract_;
  const std::vector<std::string>& locations_;
  const std::vector<std::string> outputs_;
  const Control* control_;
  const InboxFilter filter_;
  FileQuestions* questions_ = nullptr;
  Freshness freshness_;
  SidecarCheck sidecars_;
  std::map<std::string, std::shared_ptr<Input>> pipes_;
  bool is_hash_late_ = false;  // A file changed before `during_read` had hashed it.
  bool hashes_first_ = false;  // After that, all files are hashed before the read.

  // These are keyed by location.
  std::set<std::string> may_be_held_;
  std::set<std::string> corrections_;
  std::vector<BadFile> held_;
};

}  // namespace

std::unique_ptr<Feed> file_feed(const Contract& contract, const FeedOptions& options) {
  if (options.follow) throw Error(ErrorKind::kUsage, "only a Kafka topic can be followed");
  return std::make_unique<FileFeed>(contract, options);
}

}  // namespace cleave
