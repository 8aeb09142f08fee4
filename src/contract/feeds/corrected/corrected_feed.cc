// `corrected_feed` of feed.h.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "contract/feeds/corrected/corrected_file.h"
#include "contract/feeds/files/file_names.h"
#include "contract/feeds/files/fingerprint.h"
#include "contract/rows/read_job.h"
#include "core/strings.h"
#include "io/messages.h"
#include "read/planner.h"
#include "read/stored_layout.h"

namespace cleave {
namespace {

// Starts the name and the hash of a ledger entry that holds corrections.
constexpr std::string_view kCorrectedPrefix = "corrected:";

// Takes out what describes whole files, and what judges a load by its size or its shares.
void adapt_to_corrections(Contract& contract) {
  Options& reading = contract.reading;
  reading.in.encoding.clear();
  reading.in.record_end.reset();
  if (!reading.widths.empty()) reading.in.header_rows = 0;
  reading.skip.reset();
  reading.skip_footer.reset();
  reading.limit.reset();
  reading.rejects.clear();
  reading.repairs.clear();
  contract.trailer.reset();
  std::erase_if(contract.rules, [](const Rule& rule) {
    return rule.kind == Rule::Kind::kRowCount || rule.kind == Rule::Kind::kChange;
  });
  std::erase_if(contract.settings.children, [](const Setting& key) { return key.key == "gates"; });
  lay_over(contract.settings, parse_assignment("gates.min_loaded=0"));
}

// The corrections of one input, as messages that have its name and the numbers of its lines.
struct InputCorrections {
  std::string name;  // That of the input in the ledger.
  std::string layout;
  std::shared_ptr<Messages> messages;
  std::map<std::uint64_t, RejectId> rejects;  // By the number of the message.
};

class CorrectedFeed final : public Feed {
 public:
  CorrectedFeed(const Contract& contract, const std::string& path, const FeedOptions& options)
      : for_files_(contract),
        control_(options.control),
        is_dry_run_(options.dry_run),
        records_(read_corrected_file(path, contract.reading.in.encoding, &control_)) {}

  void check_before_first_load(const Table& table, const FileQuestions& /*questions*/) override {
    throw Error(ErrorKind::kUsage,
                fmt::format("there is no table at '{}', and so no rejects to correct",
                            visible(table.path())));
  }

  FeedBatch next_batch(const Destination& destination) override {
    // The last batch is tried again if another writer committed first.
    if (is_dry_run_ || destination.state.last_input(last_name_) != nullptr) tried_.merge(taken_);
    taken_.clear();
    inputs_.clear();
    has_more_ = false;
    std::uint64_t settled = 0;
    for (const MatchedRecord& match : match_rejects(records_, destination.table, destination.state,
                                                    for_files_.reading.in.encoding)) {
      if (tried_.contains(match.record)) continue;
      if (match.is_settled) {
        ++settled;
      } else if (!take(match, destination)) {
        has_more_ = true;
      }
    }

    FeedBatch batch{.are_files = false};
    if (settled > 0 && tried_.empty()) {
      batch.notes.push_back(fmt::format("left out {} that the table has taken before",
                                        counted(settled, "correction")));
    }
    for (const auto& [location, input] : inputs_) {
      last_name_ = fmt::format("{}{}", kCorrectedPrefix, random_uuid());
      const InputRecord record{.name = last_name_,
                               .location = location,
                               .size = input.messages->text_size(),
                               .hash = last_name_,
                               .ending = Ending::kWhole,
                               .corrects = input.name};
      batch.deliveries.push_back({input.messages, record, {.layout = input.layout}});
      // Their rows must be able to leave the table with those of their input.
      batch.open_ended.insert(location);
    }
    return batch;
  }

  void after_read(Delivery& delivery, std::vector<std::string>& notes) override {
    InputRecord& record = delivery.record;
    record.layout.clear();
    std::map<std::uint64_t, RejectId> rejects = inputs_.at(record.location).rejects;
    for (const std::uint64_t number : delivery.extent.rejected_messages) rejects.erase(number);
    for (const auto& [number, reject] : rejects) record.settled.push_back(reject);
    if (record.records.rejected == 0) return;
    notes.push_back(fmt::format("`cleave rejects` still lists {} of {}",
                                counted(record.records.rejected, "record"),
                                visible(record.location)));
  }

  [[nodiscard]] NoRecords without_records(const FeedBatch& /*batch*/) const override {
    return NoRecords::kUncheckedLoad;
  }

  [[nodiscard]] bool has_more() const override { return has_more_; }

 private:
  // Returns false if the record must wait for another batch. A run tells its inputs apart by their
  // locations, and a sender may have used one for several files.
  bool take(const MatchedRecord& match, const Destination& destination) {
    const CorrectedRecord& record = *match.record;
    const InputRecord& source = source_of(match, destination);
    const auto [entry, is_new] = inputs_.try_emplace(record.file, source.name, source.layout);
    InputCorrections& input = entry->second;
    if (is_new) input.messages = std::make_shared<Messages>(record.file, MessageFormat());
    std::uint64_t number = record.line;
    if (!is_new) {
      const auto& [last_number, last] = *input.rejects.rbegin();
      const bool goes_back = last.run != match.reject.run && number <= last_number;
      if (input.name != source.name || input.layout != source.layout || goes_back) return false;
      // Several JSON records may share a line, but each message needs a number of its own.
      number = std::max(number, last_number + 1);
    }
    if (!input.messages->add(number, record.text)) {
      record.refuse("its `text` is empty. To leave a reject as it is, delete its line");
    }
    input.rejects.emplace(number, match.reject);
    taken_.insert(&record);
    return true;
  }

  // The input that the reject came from, with its layout.
  const InputRecord& source_of(const MatchedRecord& match, const Destination& destination) {
    const CorrectedRecord& record = *match.record;
    const auto [of_run, is_new] = sources_.try_emplace(match.reject.run);
    if (is_new) {
      for (InputRecord& input : destination.table.inputs_of(match.reject.run)) {
        const std::string location = input.location;
        of_run->second.emplace(location, std::move(input));
      }
    }
    InputRecord& source = of_run->second.at(record.file);
    if (source.layout.empty()) source.layout = layout_of_file(source, record, destination);
    if (!can_restore_layout(source.layout)) {
      record.refuse(fmt::format(
          "a record of {} cannot be read without its file. That takes delimited text, JSON, "
          "`format.regex`, `format.widths` or `format.layout`. Deliver the corrected records as a "
          "new file instead",
          visible(record.file)));
    }
    return source;
  }

  // Release 0.1.0 stored no layout, so the file itself has to show the order of its columns.
  std::string layout_of_file(const InputRecord& source, const CorrectedRecord& record,
                             const Destination& destination) const {
    const KnownFiles known;
    const Ledger ledger(destination.state, known);
    const auto file = FileNames(destination, ledger).find(source.name, {}, &control_);
    Fingerprint found;
    if (file) found = take_fingerprint(*file, for_files_.reading, {source.size}, &control_);
    if (found.hash != source.hash && found.prefixes[source.size] != source.hash) {
      record.refuse(fmt::format(
          "an earlier release loaded {}, and kept no note of its columns. Put that file back as it "
          "was loaded, or deliver the corrected records as a new file",
          visible(record.file)));
    }
    UnusedLog unused;
    // The cast is safe, since planning only asks whether to stop.
    ReadJob job = read_job(for_files_, unused, unused, const_cast<Control&>(control_));
    job.inputs = {file};
    job.spellings = destination.state.spellings;
    return store_layout(make_plan(job).sources[0].shape->layout, job.options);
  }

  const Contract for_files_;  // As it was before `adapt_to_corrections`.
  const Control& control_;
  const bool is_dry_run_;
  const std::vector<CorrectedRecord> records_;
  std::map<std::uint64_t, std::map<std::string, InputRecord>> sources_;  // By run and location.
  std::set<const CorrectedRecord*> tried_;                               // By earlier batches.

  // These describe the last batch.
  std::set<const CorrectedRecord*> taken_;
  std::map<std::string, InputCorrections> inputs_;  // By location.
  std::string last_name_;
  bool has_more_ = false;
};

}  // namespace

std::unique_ptr<Feed> corrected_feed(Contract& contract, const std::string& path,
                                     const FeedOptions& options) {
  if (options.follow || options.on_cluster) {
    throw Error(ErrorKind::kUsage, "corrected rejects are loaded once, and by the local engine");
  }
  if (!adds_to_table(contract.plan.mode)) {
    contract.settings["target"]["mode"].refuse(
        "this mode would replace the table's rows with the corrected ones. Correct the input "
        "itself, and run again");
  }
  auto feed = std::make_unique<CorrectedFeed>(contract, path, options);
  adapt_to_corrections(contract);
  return feed;
}

}  // namespace cleave
