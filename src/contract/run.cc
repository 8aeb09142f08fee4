#include "contract/run.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "contract/batches.h"
#include "contract/breaches.h"
#include "contract/checks/drift.h"
#include "contract/checks/file_checks.h"
#include "contract/checks/load_checks.h"
#include "contract/cluster/driver.h"
#include "contract/feeds/files/file_feed.h"
#include "contract/feeds/files/inbox.h"
#include "contract/feeds/kafka/kafka_feed.h"
#include "contract/hive/catalog.h"
#include "contract/hive/old_readers.h"
#include "contract/rows/checking_sink.h"
#include "core/limit_watch.h"
#include "core/strings.h"
#include "io/url.h"
#include "report/html.h"
#include "table/hive/script.h"
#include "write/table_folder.h"

namespace cleave {
namespace {

constexpr int kMostStarts = 10;

const std::vector<std::string>& locations_for(const Contract& contract, const RunJob& job) {
  if (job.inputs.empty() && contract.sources.empty()) {
    contract.settings.refuse(
        "there is no `source_path`; add one, or name the input after the contract");
  }
  return job.inputs.empty() ? contract.sources : job.inputs;
}

std::vector<std::string> outputs_beside_table(const Contract& contract, const RunJob& job) {
  std::vector<std::string> outputs{job.report, contract.reading.rejects, contract.reading.repairs};
  std::erase(outputs, "");
  return outputs;
}

void hide_secrets(const Secrets& secrets, RunRecord& record) {
  const auto hide_samples = [&](std::vector<SampleRow>& samples) {
    for (SampleRow& sample : samples) {
      sample.reason = secrets.hide(sample.reason);
      sample.text = secrets.hide(sample.text);
    }
  };
  record.reason = secrets.hide(record.reason);
  for (std::string& note : record.notes) note = secrets.hide(note);
  for (BadFile& file : record.held) file.reason = secrets.hide(file.reason);
  for (ColumnProfile& column : record.columns) column.longest = secrets.hide(column.longest);
  for (CheckResult& result : record.checks) {
    result.observed = secrets.hide(result.observed);
    hide_samples(result.samples);
  }
  hide_samples(record.rejects);
}

class ContractRun {
 public:
  ContractRun(const Contract& contract, const RunJob& job, const RunWatchers& watchers, Feed& feed)
      : contract_(contract),
        job_(job),
        watchers_(watchers),
        feed_(feed),
        control_(job.control != nullptr ? *job.control : own_control_),
        table_(open_table_as(contract.plan.options.to, contract.table_path, &control_)),
        record_(RunRecord::start()),
        hive_(hive_table_of(contract, table_->path())) {
    record_.source_id = contract.source_id;
    record_.table = table_->path();
    record_.mode = contract.plan.mode;
    record_.contract_hash = contract.hash;
  }

  /// Records nothing if it throws `StartOver` or, with `may_repeat`, `CommitConflict`.
  RunRecord run(bool may_repeat, std::chrono::steady_clock::time_point start) {
    std::optional<Error> fault;
    LimitWatch limits(contract_.time_limit, contract_.reading.memory, control_, start);
    try {
      decide();
    } catch (const ListingFailed& error) {
      fault = error;
      load_.reset();
    } catch (const Error& error) {
      fault = error;
    }
    if (const std::string limit = limits.end(); !limit.empty())
      fault.emplace(ErrorKind::kIo, limit);
    if (fault && hold_back(*fault)) throw StartOver();
    if (!fault && record_.status == RunStatus::kPublished) {
      try {
        hide_secrets(contract_.secrets, record_);
        load_->commit(record_, renderer());
      } catch (const CommitConflict& error) {
        if (may_repeat && feed_.can_repeat()) throw;
        fault.emplace(error.kind(), error.what());
      } catch (const Error& error) {
        fault = error;
      }
    }
    return conclude(fault);
  }

 private:
  // Returns whether the feed has held back the files that are to blame.
  bool hold_back(const Error& fault) {
    if (fault.kind() == ErrorKind::kUsage || fault.kind() == ErrorKind::kCancelled) return false;
    // Of files that cannot be read together, only known columns tell which is the odd one.
    const bool knows_columns = !contract_.columns.empty() || !contract_.table_columns.empty();
    if (fault.kind() == ErrorKind::kData && !knows_columns) return false;
    if (!fault.place().file.empty()) return feed_.hold({fault.place().file, fault.what()});
    if (fault.kind() != ErrorKind::kRefused || !contract_.inbox.holds_bad_files ||
        contract_.table_columns.empty()) {
      return false;
    }
    bool has_held = false;
    for (const Delivery& delivery : intake_.deliveries) {
      const std::string misfit = misfit_of(delivery);
      const std::string& location = delivery.record.location;
      has_held |= !misfit.empty() &&
                  feed_.hold({location, fmt::format("{}: {}", visible(location), misfit)});
    }
    return has_held;
  }

  // Why the columns of this delivery alone do not fit the table, or empty if they do.
  std::string misfit_of(const Delivery& delivery) {
    CheckingSink sink(contract_, nullptr, nullptr, &control_, {});
    CountingLog unused(nullptr, "");
    std::vector<Extent> extents{delivery.extent};
    ReadJob job = read_job(contract_, unused, unused, control_);
    job.inputs = {delivery.input};
    job.extents = &extents;
    try {
      read_into(job, sink);
      state().require_fit(table_->shape_of(sink.plan().output(), contract_.plan),
                          contract_.plan.mode);
      return "";
    } catch (const Error& fault) {
      if (fault.kind() == ErrorKind::kCancelled) throw;
      return fault.what();
    }
  }

  // Sets the status that the run should end in.
  void decide() {
    std::unique_ptr<RowPlan> plan = plan_ahead();
    if (!table_->exists()) feed_.check_before_first_load(*table_);
    for (const std::string& output : outputs_beside_table(contract_, job_)) {
      refuse_to_write_in_table(output, &control_);
    }
    if (uses_catalog()) claim_name(*job_.cluster, hive_);
    if (job_.dry_run) {
      dry_state_ = table_->state();
    } else {
      load_ = table_->begin();
    }
    const std::string unserved = choose_readers(contract_, *table_, state());
    require_readable_ahead(contract_, plan ? plan->output() : arrow::Schema({}));
    intake_ = feed_.take(
        {*table_, state(), std::bind_front(&ContractRun::recent_runs, this), load_.get()});
    if (contract_.plan.mode != LoadMode::kOverwrite && state().has_settled_shape()) {
      contract_.table_columns = state().shape.columns;
      contract_.table_spellings = state().spellings;
    }
    record_.notes = intake_.notes;
    record_.replaced = intake_.replaced;
    record_.held = intake_.held;
    record_.status = RunStatus::kNothingNew;
    if (!intake_.deliveries.empty()) {
      if (!unserved.empty()) record_.notes.push_back(unserved);
      read_and_check(std::move(plan));
    }
    explain_held_files();
  }

  void explain_held_files() {
    if (record_.held.empty() || !record_.reason.empty()) return;
    if (record_.status == RunStatus::kNothingNew) record_.status = RunStatus::kRefused;
    std::vector<std::string> locations;
    for (const BadFile& file : record_.held) locations.push_back(file.location);
    record_.reason =
        fmt::format("held back {}: {}", counted(locations.size(), "file"), first_few(locations));
  }

  // Finds mistakes in SQL and names before any data is read, if the contract knows all columns.
  [[nodiscard]] std::unique_ptr<RowPlan> plan_ahead() const {
    try {
      return std::make_unique<RowPlan>(contract_, declared_schema(contract_), &control_);
    } catch (const Error& fault) {
      const bool may_be_right =
          contract_.extra_columns == ExtraColumns::kKeep &&
          std::string_view(fault.what()).find("column") != std::string_view::npos;
      if (!may_be_right) throw;
      return nullptr;
    }
  }

  [[nodiscard]] const TableState& state() const { return load_ ? load_->state() : dry_state_; }

  void read_and_check(std::unique_ptr<RowPlan> plan) {
    if (contract_.plan.mode == LoadMode::kAppend) contract_.plan.apart = intake_.may_go_on;
    const LoadPlan storing = storing_plan(contract_);
    Sink* files = load_ ? &load_->open_sink(storing) : nullptr;
    // A commit checks what another writer has declared. But a dry run has no commit, and to hold a
    // file back takes the place of the row.
    const bool checks_early = job_.dry_run || contract_.inbox.holds_bad_files;
    CheckingSink sink(contract_, std::move(plan), files, &control_,
                      checks_early
                          ? refusing_breaches(*table_, state().shape, storing, watchers_.rows)
                          : watchers_.rows);
    CountingLog rejects(load_ ? &load_->rejects() : nullptr, contract_.reading.rejects,
                        contract_.reading.in.encoding);
    CountingLog repairs(load_ ? &load_->repairs() : nullptr, contract_.reading.repairs);
    rejects.secrets = &contract_.secrets;
    rejects.watcher = watchers_.reject;
    read(sink, files, rejects, repairs);
    rejects.finish();
    repairs.finish();
    record_.rejects = rejects.first();
    count_records(sink.tally());
    const NoRecords emptiness =
        record_.records.read() == 0 ? feed_.without_records(intake_) : NoRecords::kCheckedLoad;
    if (emptiness == NoRecords::kNothingNew) return;
    if (emptiness == NoRecords::kCheckedLoad) {
      const std::optional<RunRecord> previous = previous_load();
      judge(contract_, {sink.plan(), sink.tally(), rejects, previous ? &*previous : nullptr},
            record_);
    }
    const std::vector<BadFile> bad_files = check_each_file(sink, rejects);
    hive_.shape = table_->shape_of(sink.plan().output(), storing);
    require_fit();
    record_.reason = reason_to_refuse(record_, bad_files);
    if (record_.reason.empty()) refuse_to_empty_table();
    record_.status = !record_.reason.empty() ? RunStatus::kRefused
                     : job_.dry_run          ? RunStatus::kDryRun
                                             : RunStatus::kPublished;
  }

  void require_fit() const {
    try {
      state().require_fit(hive_.shape, contract_.plan.mode);
    } catch (const Error& fault) {
      if (!intake_.rereads()) throw;
      throw Error(fault.kind(),
                  fmt::format("{}. If the table took its types from the record that was cut short, "
                              "bring back every input from that load on, roll back to the version "
                              "before it and run again",
                              fault.what()));
    }
  }

  std::vector<BadFile> check_each_file(const CheckingSink& sink, const CountingLog& rejects) {
    FileFaults faults(feed_);
    std::vector<FileRead> files;
    for (const Delivery& delivery : intake_.deliveries) {
      if (delivery.record.is_partition()) continue;
      faults.collect([&] { feed_.verify(delivery); });
      files.push_back(
          {*delivery.input, delivery.record, delivery.extent.footer, delivery.earlier_records});
    }
    faults.throw_first();
    std::vector<BadFile> bad_files =
        judge_files(contract_, sink, rejects, files, record_, control_);
    for (const auto& [location, reason] : bad_files) {
      BadFile file{location, reason};
      const auto reject = std::ranges::find(record_.rejects, location, &SampleRow::file);
      if (reject != record_.rejects.end())
        file.reason += fmt::format("; line {}: {}", reject->line, reject->reason);
      if (feed_.hold(file)) record_.held.push_back(std::move(file));
    }
    // With no good file to publish, the run is refused as it is, which keeps its rejects.
    if (record_.held.size() > intake_.held.size() && bad_files.size() < files.size())
      throw StartOver();
    return bad_files;
  }

  void read(CheckingSink& sink, Sink* files, RecordLog& rejects, RecordLog& repairs) {
    std::vector<Extent> extents;
    ReadJob job = read_job(contract_, rejects, repairs, control_);
    job.extents = &extents;
    for (const Delivery& delivery : intake_.deliveries) {
      job.inputs.push_back(delivery.input);
      extents.push_back(delivery.extent);
    }
    FileFaults drifted(feed_);
    job.inspect = [&, last = job.inputs.back().get()](const Input& input, const Layout& layout) {
      // Only reopens it. NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
      drifted.collect(
          [&] { refuse_drift(contract_, const_cast<Input&>(input), layout, &control_); });
      if (&input == last) drifted.throw_first();
    };
    const bool has_thread_to_spare = job.options.thread_count() > 1;
    auto beside = std::async(has_thread_to_spare ? std::launch::async : std::launch::deferred,
                             [&] { feed_.beside_read(intake_); });
    const Summary summary = job_.cluster != nullptr
                                ? read_on_cluster(*job_.cluster, contract_, job,
                                                  locations_for(contract_, job_), sink, files)
                                : read_into(job, sink);
    beside.get();
    for (std::size_t at = 0; at < extents.size(); ++at) intake_.deliveries[at].extent = extents[at];
    record_.spellings = summary.spellings;
    std::ranges::copy(summary.notes, std::back_inserter(record_.notes));
  }

  void count_records(const Tally& tally) {
    for (Delivery& delivery : intake_.deliveries) {
      InputRecord& input = delivery.record;
      const Counts& read = delivery.extent.counts;
      const auto found = tally.inputs.find(input.location);
      const InputTally kept = found == tally.inputs.end() ? InputTally() : found->second;
      input.records = {.loaded = kept.loaded,
                       .rejected = read.rejected,
                       .filtered = read.loaded - kept.loaded,
                       .duplicates = kept.duplicates,
                       .repaired = read.repaired,
                       .skipped = read.skipped() + input.records.skipped};
      feed_.after_read(delivery, record_.notes);
      record_.inputs.push_back(input);
      record_.records += input.records;
    }
  }

  // An empty export is far more often a fault upstream than a wish for an empty table.
  void refuse_to_empty_table() {
    if (contract_.plan.mode != LoadMode::kOverwrite || record_.records.read() > 0 ||
        !state().has_rows() ||
        std::ranges::count(contract_.rules, Rule::Kind::kRowCount, &Rule::kind) > 0) {
      return;
    }
    record_.reason =
        "the input has no records and would empty the table; allow that with a rule "
        "`row_count: {min: 0}`";
  }

  // The runs before this one. They are read on first use, which an idle poll of a topic never is.
  std::span<const RunRecord> recent_runs() {
    if (!recent_runs_) {
      recent_runs_ = table_->last_runs(kTrendRuns, Detail::kWithoutInputs);
      std::erase_if(*recent_runs_, [&](const RunRecord& run) { return run.id == record_.id; });
    }
    return *recent_runs_;
  }

  [[nodiscard]] std::optional<RunRecord> previous_load() {
    for (const RunRecord& run : recent_runs()) {
      if (run.status == RunStatus::kPublished && run.version == state().version) return run;
    }
    return state().version == 0 ? std::nullopt : table_->record_of(state().version);
  }

  [[nodiscard]] RenderReport renderer() {
    return
        [earlier = recent_runs()](const RunRecord& record) { return html_report(record, earlier); };
  }

  // Keeps and announces whatever the outcome was, unless the contract is wrong or the user left.
  RunRecord conclude(std::optional<Error> fault) {
    if (fault) {
      fault.emplace(Error(fault->kind(), contract_.secrets.hide(fault->what()), fault->place()));
      if (fault->kind() == ErrorKind::kUsage || fault->kind() == ErrorKind::kCancelled)
        throw Error(*fault);
      record_.reason = fault->what();
      record_.status =
          fault->kind() == ErrorKind::kRefused ? RunStatus::kRefused : RunStatus::kFailed;
    }
    if (record_.status != RunStatus::kPublished) keep_unpublished();
    const bool is_sound = record_.succeeded() || record_.status == RunStatus::kPublished;
    const std::string unregistered = load_ && is_sound ? update_catalog() : "";
    load_.reset();
    const bool is_idle = job_.follow && record_.status == RunStatus::kNothingNew;
    if (!job_.report.empty() && !is_idle) write_report();
    if (!job_.dry_run && !is_idle) {
      for (const std::string& warning : announce(record_, contract_.monitoring)) {
        record_.notes.push_back(contract_.secrets.hide(warning));
      }
    }
    if (watchers_.end) watchers_.end(record_);
    if (fault && record_.status == RunStatus::kFailed) throw Error(*fault);
    if (!unregistered.empty()) throw Error(ErrorKind::kIo, unregistered);
    return std::move(record_);
  }

  [[nodiscard]] bool uses_catalog() const {
    return job_.cluster != nullptr && !hive_.table.empty();
  }

  // Even with nothing new, so that running again mends the catalog. Returns why that failed.
  std::string update_catalog() {
    if (record_.status != RunStatus::kPublished) hive_.shape = state().shape;
    hive_.version = record_.version;
    hive_.is_for_old_readers = serves_old_readers(contract_, hive_.shape);
    if (record_.status == RunStatus::kPublished)
      note_unserved_readers(contract_, hive_.shape, record_.notes);
    hive_.is_registered_directly = uses_catalog();
    update_hive_script(*table_, hive_, record_.notes);
    if (!uses_catalog() || hive_.shape.columns.empty()) return "";
    try {
      register_table(*job_.cluster, *table_, hive_);
      return "";
    } catch (const Error& fault) {
      return record_.notes.emplace_back(fmt::format(
          "version {} is published, but the catalog was not updated, which the next run tries "
          "again: {}",
          record_.version, fault.what()));
    }
  }

  void keep_unpublished() {
    hide_secrets(contract_.secrets, record_);
    record_.version = state().version;
    record_.stop_clock();
    if (!load_ || record_.status == RunStatus::kNothingNew) return;
    try {
      load_->refuse(record_, renderer());
    } catch (const Error& fault) {
      record_.notes.push_back(fmt::format("the run's record could not be kept: {}", fault.what()));
    }
  }

  // The verdict stands even if this copy cannot be written.
  void write_report() {
    try {
      const auto output = open_output(job_.report);
      output->append(html_report(record_, recent_runs()));
      output->finish();
      record_.report = job_.report;
    } catch (const Error& fault) {
      record_.notes.emplace_back(fault.what());
    }
  }

  Contract contract_;
  const RunJob& job_;
  const RunWatchers& watchers_;
  Feed& feed_;
  Control own_control_;
  Control& control_;
  std::unique_ptr<Table> table_;
  std::unique_ptr<Load> load_;
  TableState dry_state_;
  std::optional<std::vector<RunRecord>> recent_runs_;
  Intake intake_;
  RunRecord record_;
  HiveTable hive_;
};

RunRecord run_once(const Contract& contract, const RunJob& job, const RunWatchers& watchers,
                   Feed& feed, std::chrono::steady_clock::time_point start) {
  for (int starts = 1;;) {
    try {
      return ContractRun(contract, job, watchers, feed).run(starts < kMostStarts, start);
    } catch (const StartOver&) {  // NOLINT(bugprone-empty-catch): the feed knows what is left
    } catch (const CommitConflict&) {
      ++starts;  // The new ledger says what is left.
    }
  }
}

}  // namespace

Contract contract_for(const RunJob& job) {
  Contract contract = load_contract(job.contract, job.control);
  for (const auto limit : {&Options::threads, &Options::memory, &Options::max_record_size}) {
    if (job.options.*limit) contract.reading.*limit = job.options.*limit;
  }
  contract.plan.options.provenance |= job.options.provenance;
  return contract;
}

Inputs inputs_for(const Contract& contract, const RunJob& job) {
  if (std::ranges::count(locations_for(contract, job), "kafka", scheme_of) > 0) {
    throw Error(ErrorKind::kUsage,
                "a drill needs files, not a Kafka topic; name a file of sample messages after the "
                "contract");
  }
  return list_finished(contract.settings, locations_for(contract, job), job.control);
}

RunRecord run_contract(const Contract& contract, const RunJob& job, const RunWatchers& watchers) {
  const std::optional<KafkaSource> topic = kafka_source_of(contract, job);
  if (!topic) {
    const std::unique_ptr<Feed> files = file_feed(contract, locations_for(contract, job),
                                                  outputs_beside_table(contract, job), job.control);
    return run_once(contract, job, watchers, *files, std::chrono::steady_clock::now());
  }
  Contract for_messages = contract;
  for_messages.reading = topic->reading;
  const Control never_cancelled;
  const Control& control = job.control != nullptr ? *job.control : never_cancelled;
  KafkaFeed messages(*topic, job.dry_run, control);
  const BatchRun run_batch = [&](const RunWatchers& own, auto start) {
    return run_once(for_messages, job, own, messages, start);
  };
  return job.follow ? follow(messages, topic->interval, control, watchers, run_batch)
                    : catch_up(messages, watchers, run_batch);
}

}  // namespace cleave
