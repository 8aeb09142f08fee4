#include "contract/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <set>

#include "contract/catalog.h"
#include "contract/checking_sink.h"
#include "contract/drift.h"
#include "contract/file_checks.h"
#include "contract/kafka_run.h"
#include "contract/ledger.h"
#include "contract/limit_watch.h"
#include "contract/spread.h"
#include "contract/stored_file.h"
#include "contract/verdict.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "io/locations.h"
#include "io/url.h"
#include "report/html.h"
#include "write/table_folder.h"

namespace cleave {
namespace {

const std::vector<std::string>& locations_for(const Contract& contract, const RunJob& job) {
  return job.inputs.empty() ? contract.sources : job.inputs;
}

constexpr int kMostStarts = 10;

bool is_from_pipe(const Delivery& delivery) {
  const Input& input = *delivery.input;
  return !is_remote(input.name()) && !change_time_ns(input);
}

class ContractRun {
 public:
  ContractRun(const Contract& contract, const RunJob& job, const RunWatchers& watchers,
              KafkaFeed* feed)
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

  /// With `may_repeat`, throws `Overtaken` and records nothing if the inputs can be read again.
  RunRecord run(bool may_repeat, std::chrono::steady_clock::time_point start) {
    std::optional<Error> fault;
    LimitWatch limits(contract_.time_limit, contract_.reading.memory, control_, start);
    try {
      decide();
    } catch (const Error& error) {
      fault = error;
    }
    if (const std::string limit = limits.end(); !limit.empty())
      fault.emplace(ErrorKind::kIo, limit);
    if (!fault && record_.status == RunStatus::kPublished) {
      try {
        contract_.secrets.hide_in(record_);
        load_->commit(record_, renderer());
      } catch (const Overtaken& error) {
        if (may_repeat && std::ranges::none_of(intake_.deliveries, is_from_pipe)) throw;
        fault.emplace(error.kind(), error.what());
      } catch (const Error& error) {
        fault = error;
      }
    }
    return conclude(fault);
  }

 private:
  // Sets the status that the run should end in.
  void decide() {
    std::unique_ptr<RowPlan> plan = plan_ahead();
    Inputs inputs = feed_ == nullptr ? inputs_for(contract_, job_) : Inputs();
    for (const std::string& output :
         {table_->path(), job_.report, contract_.reading.rejects, contract_.reading.repairs}) {
      refuse_to_replace_input(output, inputs);
      if (!output.empty() && output != table_->path()) refuse_to_write_in_table(output, &control_);
    }
    if (uses_catalog()) claim_name(*job_.cluster, hive_);
    if (job_.dry_run) {
      dry_state_ = table_->state();
    } else {
      load_ = table_->begin();
      // The run that held the table may have loaded more of a growing file than was there before.
      if (feed_ == nullptr) inputs = inputs_for(contract_, job_);
    }
    intake_ = feed_ != nullptr ? feed_->take(state())
                               : find_new(contract_, inputs, table_paths(), state(), &control_);
    if (contract_.plan.mode != LoadMode::kOverwrite && state().has_rows()) {
      contract_.table_columns = state().shape.columns;
      contract_.table_spellings = state().spellings;
    }
    record_.notes = intake_.notes;
    record_.replaced = intake_.replaced;
    record_.status = RunStatus::kNothingNew;
    if (!intake_.deliveries.empty()) read_and_check(std::move(plan));
  }

  // Where the table is, and where its first and its recent runs found it.
  [[nodiscard]] std::vector<std::string> table_paths() const {
    std::vector<RunRecord> runs = table_->history(kTrendRuns);
    if (state().version > 0) {
      if (auto first = table_->record_of(1)) runs.push_back(*std::move(first));
    }
    std::vector<std::string> paths{table_->path()};
    for (const RunRecord& run : runs) {
      const std::string& path = run.table_then.empty() ? run.table : run.table_then;
      if (std::ranges::count(paths, path) == 0) paths.push_back(path);
    }
    return paths;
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
    const Sidecars sidecars(contract_.settings["sidecar"]);
    std::vector<Delivery>& deliveries = intake_.deliveries;
    const std::size_t file_count = feed_ == nullptr ? deliveries.size() : 0;
    parallel_for(contract_.reading.thread_count(), file_count, [&](std::size_t at) {
      deliveries[at].claims = sidecars.claims_about(*deliveries[at].input, &control_);
      verify_bytes(*deliveries[at].input, deliveries[at].claims, &control_);
    });

    const LoadPlan storing = storing_plan(contract_);
    Sink* files = load_ ? &load_->open_sink(storing) : nullptr;
    CheckingSink sink(contract_, std::move(plan), files, &control_, watchers_.rows);
    CountingLog rejects(load_ ? &load_->rejects() : nullptr, contract_.reading.rejects,
                        contract_.reading.in.encoding);
    CountingLog repairs(load_ ? &load_->repairs() : nullptr, contract_.reading.repairs);
    rejects.secrets = &contract_.secrets;
    rejects.watcher = watchers_.reject;
    const std::vector<Extent> extents = read(sink, files, rejects, repairs);
    rejects.finish();
    repairs.finish();
    record_.rejects = rejects.first();
    count_records(extents, sink.tally());
    const auto is_continued = [](const Delivery& delivery) {
      return delivery.continues != nullptr;
    };
    if (record_.records.read() == 0 && std::ranges::all_of(deliveries, is_continued)) return;

    const std::optional<RunRecord> previous = previous_load();
    // A batch without records only moves the offsets.
    if (feed_ == nullptr || record_.records.read() > 0) {
      judge(contract_, {sink.plan(), sink.tally(), rejects, previous ? &*previous : nullptr},
            record_);
    }
    for (const Delivery& delivery : deliveries) check_after_reading(delivery);
    std::vector<FileRead> files_read;
    for (std::size_t at = 0; at < file_count; ++at) {
      const Delivery& delivery = deliveries[at];
      files_read.push_back({*delivery.input, delivery.record, extents[at].footer,
                            delivery.continues != nullptr ? delivery.continues->records : 0});
    }
    const auto bad_files = judge_files(contract_, sink, rejects, files_read, record_, control_);
    hive_.shape = shape_of(sink.plan().output(), storing);
    state().require_fit(hive_.shape, storing.mode);
    record_.reason = reason_to_refuse(record_, bad_files);
    if (record_.reason.empty()) refuse_to_empty_table();
    record_.status = !record_.reason.empty() ? RunStatus::kRefused
                     : job_.dry_run          ? RunStatus::kDryRun
                                             : RunStatus::kPublished;
  }

  std::vector<Extent> read(CheckingSink& sink, Sink* files, RecordLog& rejects,
                           RecordLog& repairs) {
    std::vector<Extent> extents;
    ReadJob job = read_job(contract_, rejects, repairs, control_);
    job.extents = &extents;
    for (const Delivery& delivery : intake_.deliveries) {
      job.inputs.push_back(delivery.input);
      extents.push_back(
          {.begin = delivery.record.begin, .whole_records_only = delivery.whole_records_only});
    }
    job.inspect = [this](const Input& input, const Layout& layout) {
      // Only reopens it. NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
      refuse_drift(contract_, const_cast<Input&>(input), layout, &control_);
    };
    const bool has_thread_to_spare = job.options.thread_count() > 1;
    auto hashed = std::async(has_thread_to_spare ? std::launch::async : std::launch::deferred, [&] {
      for (Delivery& delivery : intake_.deliveries) {
        if (delivery.input->stored_size()) complete_hash(delivery, &control_);
      }
    });
    const Summary summary = job_.cluster != nullptr
                                ? read_on_cluster(*job_.cluster, contract_, job,
                                                  locations_for(contract_, job_), sink, files)
                                : read_into(job, sink);
    hashed.get();
    for (Delivery& delivery : intake_.deliveries) complete_hash(delivery, &control_);
    record_.spellings = summary.spellings;
    std::ranges::copy(summary.notes, std::back_inserter(record_.notes));
    return extents;
  }

  void count_records(const std::vector<Extent>& extents, const Tally& tally) {
    for (std::size_t at = 0; at < extents.size(); ++at) {
      Delivery& delivery = intake_.deliveries[at];
      InputRecord& input = delivery.record;
      const Counts& read = extents[at].counts;
      const auto found = tally.inputs.find(input.location);
      const InputTally kept = found == tally.inputs.end() ? InputTally() : found->second;
      if (feed_ == nullptr) input.end = extents[at].end;
      input.records = {.loaded = kept.loaded,
                       .rejected = read.rejected,
                       .filtered = read.loaded - kept.loaded,
                       .duplicates = kept.duplicates,
                       .repaired = read.repaired,
                       .skipped = read.skipped() + input.records.skipped};
      record_.inputs.push_back(input);
      record_.records += input.records;
      if (feed_ != nullptr) continue;
      note_waiting_record(*delivery.input, input, contract_.reading, record_.notes);
    }
  }

  void check_after_reading(const Delivery& delivery) const {
    require_unchanged(delivery, &control_);
    if (std::ranges::count(delivery.claims, Claim::kRows, &Claim::kind) == 0) return;
    const std::uint64_t earlier = delivery.continues != nullptr ? delivery.continues->records : 0;
    verify_rows(*delivery.input, delivery.claims, earlier + delivery.record.records.read());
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

  [[nodiscard]] std::optional<RunRecord> previous_load() const {
    return state().version == 0 ? std::nullopt : table_->record_of(state().version);
  }

  [[nodiscard]] RenderReport renderer() const {
    return [earlier = table_->history(kTrendRuns)](const RunRecord& record) {
      return html_report(record, earlier);
    };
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
    const std::string unregistered = load_ && record_.succeeded() ? update_catalog() : "";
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
    update_hive_script(hive_, record_.notes);
    if (!uses_catalog() || hive_.shape.columns.empty()) return "";
    try {
      register_table(*job_.cluster, hive_);
      return "";
    } catch (const Error& fault) {
      return record_.notes.emplace_back(fmt::format(
          "version {} is published, but the catalog was not updated, which the next run tries "
          "again: {}",
          record_.version, fault.what()));
    }
  }

  void keep_unpublished() {
    contract_.secrets.hide_in(record_);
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
      std::vector<RunRecord> earlier = table_->history(kTrendRuns);
      std::erase_if(earlier, [&](const RunRecord& run) { return run.id == record_.id; });
      const auto output = open_output(job_.report);
      output->append(html_report(record_, earlier));
      output->finish();
      record_.report = job_.report;
    } catch (const Error& fault) {
      record_.notes.emplace_back(fault.what());
    }
  }

  Contract contract_;
  const RunJob& job_;
  const RunWatchers& watchers_;
  KafkaFeed* feed_;  // Null if the inputs are files.
  Control own_control_;
  Control& control_;
  std::unique_ptr<Table> table_;
  std::unique_ptr<Load> load_;
  TableState dry_state_;
  Intake intake_;
  RunRecord record_;
  HiveTable hive_;
};

RunRecord run_once(const Contract& contract, const RunJob& job, const RunWatchers& watchers,
                   KafkaFeed* feed, std::chrono::steady_clock::time_point start) {
  for (int tries = 1;; ++tries) {
    try {
      return ContractRun(contract, job, watchers, feed).run(tries < kMostStarts, start);
    } catch (const Overtaken&) {  // NOLINT(bugprone-empty-catch): the new ledger says what is left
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
  if (job.inputs.empty() && contract.sources.empty()) {
    contract.settings.refuse(
        "there is no `source_path`; add one, or name the input after the contract");
  }
  if (std::ranges::count(locations_for(contract, job), "kafka", scheme_of) > 0) {
    throw Error(ErrorKind::kUsage,
                "a drill needs files, not a Kafka topic; name a file of sample messages after the "
                "contract");
  }
  const Inputs inputs = find_inputs(locations_for(contract, job), job.control);
  std::set<std::string_view> urls;
  for (const auto& input : inputs) {
    if (!is_remote(input->name()) || urls.insert(input->name()).second) continue;
    throw Error(ErrorKind::kUsage,
                fmt::format("two inputs are named {}, since a table records no user or query; "
                            "load them in separate runs",
                            visible(input->name())));
  }
  return Sidecars(contract.settings["sidecar"]).leave_out(inputs);
}

RunRecord run_contract(const Contract& contract, const RunJob& job, const RunWatchers& watchers) {
  const std::optional<KafkaSource> topic = kafka_source_of(contract, job);
  if (!topic) return run_once(contract, job, watchers, nullptr, std::chrono::steady_clock::now());
  Contract for_messages = contract;
  for_messages.reading = topic->reading;
  return run_topic(*topic, job, watchers, [&](KafkaFeed& feed, const RunWatchers& own, auto start) {
    return run_once(for_messages, job, own, &feed, start);
  });
}

}  // namespace cleave
