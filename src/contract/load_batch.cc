#include "contract/load_batch.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "contract/checks/checks.h"
#include "contract/cluster/copy_tasks.h"
#include "contract/cluster/driver.h"
#include "contract/cluster/merge_tasks.h"
#include "contract/hive/old_readers.h"
#include "contract/lookup/lookup_table.h"
#include "contract/publisher.h"
#include "contract/purged_inputs.h"
#include "contract/rows/column_changes.h"
#include "contract/rows/read_job.h"
#include "contract/rows/table_keys.h"
#include "core/limit_watch.h"
#include "core/record_log.h"
#include "core/strings.h"
#include "sql/provenance.h"
#include "sql/spark/translate.h"
#include "table/edit/merge.h"

namespace cleave {
namespace {

// One attempt at a batch. It reads and checks the rows, and leaves the outcome to a `Publisher`.
class LoadAttempt {
 public:
  LoadAttempt(const Contract& contract, const RunJob& job, const RunWatchers& watchers, Feed& feed)
      : contract_(contract),
        job_(job),
        watchers_(watchers),
        feed_(feed),
        control_(*job.control),
        publisher_(contract_, job),
        record_(publisher_.record()),
        questions_(contract_, control_) {
    if (job.cluster != nullptr)
      executors_ = std::make_unique<Executors>(*job.cluster, contract_, questions_);
  }

  /// Records nothing if it throws `StartOver` or, with `may_repeat`, `CommitConflict`.
  RunRecord run(bool may_repeat, std::chrono::steady_clock::time_point start) {
    std::optional<Error> failure;
    LimitWatch limits(contract_.time_limit, contract_.reading.memory, control_, start);
    try {
      stage();
    } catch (const ListingFailed& error) {
      failure = error;
      publisher_.release();
    } catch (const Error& error) {
      failure = error;
    }
    if (executors_) executors_->close_folder();
    if (const std::string limit = limits.end(); !limit.empty())
      failure.emplace(ErrorKind::kIo, limit);
    if (failure && hold_back(*failure)) throw StartOver();
    if (!failure && editor_) {
      try {
        publisher_.commit(shape_, *editor_);
      } catch (const CommitConflict& error) {
        if (may_repeat && feed_.can_repeat()) throw;
        failure.emplace(error.kind(), error.what());
      } catch (const Error& error) {
        failure = error;
      }
    }
    return publisher_.conclude(failure, watchers_);
  }

 private:
  // Returns whether the feed has held back the files that are to blame.
  bool hold_back(const Error& error) {
    if (error.kind() == ErrorKind::kUsage || error.kind() == ErrorKind::kCancelled) return false;
    // If files disagree on their columns, only known columns can tell which file is the wrong one.
    const bool knows_columns = !contract_.columns.empty() || !contract_.table_columns.empty();
    if (error.kind() == ErrorKind::kData && !knows_columns) return false;
    if (!error.place().file.empty()) return feed_.hold({error.place().file, error.what()});
    if (error.kind() != ErrorKind::kRefused || !contract_.inbox.holds_bad_files ||
        contract_.table_columns.empty()) {
      return false;
    }
    bool has_held = false;
    for (const Delivery& delivery : batch_.deliveries) {
      const std::string mismatch = mismatch_of(delivery);
      const std::string& location = delivery.record.location;
      has_held |= !mismatch.empty() &&
                  feed_.hold({location, fmt::format("{}: {}", visible(location), mismatch)});
    }
    return has_held;
  }

  // Why the columns of this delivery alone do not fit the table, or empty if they do.
  std::string mismatch_of(const Delivery& delivery) {
    CheckingSink sink(contract_, nullptr, nullptr, &control_, {});
    UnusedLog unused;
    std::vector<Extent> extents{delivery.extent};
    ReadJob job = read_job(contract_, unused, unused, control_);
    job.inputs = {delivery.input};
    job.extents = &extents;
    try {
      read_into(job, sink);
      require_allowed(sink,
                      publisher_.table().shape_of(*sink.plan().stored_schema(), contract_.plan));
      return "";
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      return error.what();
    }
  }

  // Does everything before the commit, and sets the status that the run should end in.
  void stage() {
    std::unique_ptr<RowPlan> plan = plan_ahead();
    const Table& table = publisher_.table();
    if (!table.exists()) feed_.check_before_first_load(table, questions_);
    publisher_.begin();
    const std::string readers_note = choose_readers(contract_, table, state());
    require_readable_ahead(contract_, plan ? *plan->stored_schema() : arrow::Schema({}));
    batch_ =
        feed_.next_batch({table, state(), std::bind_front(&Publisher::recent_runs, &publisher_),
                          publisher_.load(), &questions_});
    if (contract_.plan.mode != LoadMode::kOverwrite && state().has_settled_shape()) {
      contract_.table_columns = state().shape.columns;
      contract_.table_spellings = state().spellings;
    }
    record_.notes = batch_.notes;
    record_.replaced = batch_.replaced;
    record_.held = batch_.held;
    record_.status = RunStatus::kNothingNew;
    if (!batch_.deliveries.empty()) {
      if (!readers_note.empty()) record_.notes.push_back(readers_note);
      still_purged_ = find_purged_inputs(batch_, table, state(), contract_);
      load_lookups(contract_, record_, control_);
      read_and_check(std::move(plan));
    } else if (plan && batch_.held.empty()) {
      change_columns_alone(std::move(plan));
    }
    explain_held_files();
  }

  // An edited contract changes the table even if no input is new. Whatever stands in the way is
  // left to the next load, which knows the feed's columns and so can explain it.
  void change_columns_alone(std::unique_ptr<RowPlan> plan) {
    const auto declared = columns_known_ahead(contract_);
    if (!declared) return;
    LoadPlan storing = storing_plan(contract_);
    storing.mode = LoadMode::kAppend;
    CheckingSink sink(contract_, std::move(plan), nullptr, &control_, {});
    try {
      sink.start(declared);
      shape_ = publisher_.table().shape_of(*sink.plan().stored_schema(), storing);
      if (shape_ == state().shape || !knows_zones(contract_, shape_)) return;
      require_allowed(sink, shape_);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      return;
    }
    record_.notes.emplace_back("no input is new, but the contract gives the table other columns");
    record_.status = job_.dry_run ? RunStatus::kDryRun : RunStatus::kPublished;
    if (job_.dry_run) return;
    publisher_.load()->open_sink(storing).start(sink.plan().stored_schema());
    start_editing().edits.operation = Operation::kAlter;
    editor_->copy_stored_rows(record_);
  }

  Editor& start_editing() {
    Editor& editor = editor_.emplace(*publisher_.load());
    if (executors_) copy_on_cluster(*executors_, editor);
    return editor;
  }

  void explain_held_files() {
    if (record_.held.empty() || !record_.reason.empty()) return;
    if (record_.status == RunStatus::kNothingNew) record_.status = RunStatus::kRefused;
    std::vector<std::string> locations;
    for (const BadFile& file : record_.held) locations.push_back(file.location);
    record_.reason =
        fmt::format("held back {}: {}", counted(locations.size(), "file"), first_few(locations));
  }

  // Finds mistakes in SQL and names before any data is read. Returns null if the contract uses a
  // column that it does not declare but the feed or a lookup may have.
  [[nodiscard]] std::unique_ptr<RowPlan> plan_ahead() const {
    try {
      return std::make_unique<RowPlan>(contract_, declared_schema(contract_), &control_);
    } catch (const sql::spark::UnknownColumn&) {
      if (contract_.extra_columns != ExtraColumns::kKeep && contract_.lookups.empty()) throw;
      return nullptr;
    }
  }

  [[nodiscard]] const TableState& state() const { return publisher_.state(); }

  // The commit checks the constraints that another writer has declared. They are also checked
  // during the read in a dry run, which has no commit, and to find the file to hold back.
  [[nodiscard]] CheckingSink::Watcher row_watcher(const LoadPlan& storing) const {
    const bool checks_early = job_.dry_run || contract_.inbox.holds_bad_files;
    const FindViolation find_violation =
        checks_early ? publisher_.table().violation_finder() : nullptr;
    if (!find_violation) return watchers_.rows;
    return
        [this, &storing, &shape = state().shape, find_violation](const sql::Evaluated& evaluated) {
          const arrow::RecordBatch& rows = *evaluated.rows;
          const bool has_same_columns = stored_shape(*rows.schema(), storing) == shape;
          if (const auto violation = has_same_columns ? find_violation(rows) : std::nullopt) {
            Place place = sql::place_of(rows, violation->row);
            place.column = violation->column;
            throw Error(
                ErrorKind::kRefused,
                fmt::format("{}, line {}: {}", visible(place.file), place.line, violation->message),
                place);
          }
          if (watchers_.rows) watchers_.rows(evaluated);
        };
  }

  void read_and_check(std::unique_ptr<RowPlan> plan) {
    if (contract_.plan.mode == LoadMode::kAppend) contract_.plan.apart = batch_.open_ended;
    const LoadPlan storing = storing_plan(contract_);
    Load* load = publisher_.load();
    StagedSink* files = load != nullptr ? &load->open_sink(storing) : nullptr;
    const auto spool =
        load != nullptr && storing.mode == LoadMode::kMerge ? open_spool(*load) : nullptr;
    if (spool) files = spool.get();
    CheckingSink sink(contract_, std::move(plan), files, &control_, row_watcher(storing));
    if (files != nullptr) sink.spill_beside = files->folder() + "/keys";
    TableKeys keys = table_keys();
    CountingLog rejects(LogKind::kRejects, load != nullptr ? &load->rejects() : nullptr,
                        contract_.reading, publisher_.redactor());
    CountingLog repairs(LogKind::kRepairs, load != nullptr ? &load->repairs() : nullptr,
                        contract_.reading, publisher_.redactor());
    rejects.watcher = watchers_.reject;
    read(sink, files, keys, rejects, repairs);
    rejects.finish();
    repairs.finish();
    record_.rejects = rejects.first();
    if (!keys.question().empty()) throw Error(ErrorKind::kRefused, keys.question());
    count_records(sink.stats());
    check_erased_rows(sink.erased_rows(), sink.stats().erased, still_purged_, record_);
    count_misses(sink, record_);
    const NoRecords emptiness =
        record_.records.read() == 0 ? feed_.without_records(batch_) : NoRecords::kCheckedLoad;
    if (emptiness == NoRecords::kNothingNew) return;
    const ReadResults results{sink, rejects};
    if (emptiness == NoRecords::kCheckedLoad)
      check_load(contract_, results, publisher_.previous_load(), record_);
    const std::vector<BadFile> bad_files = check_each_file(results);
    shape_ = publisher_.table().shape_of(*sink.plan().stored_schema(), storing);
    require_fit(sink);
    record_.reason = reason_to_refuse(record_, bad_files);
    if (record_.reason.empty()) refuse_to_empty_table();
    record_.status = !record_.reason.empty() ? RunStatus::kRefused
                     : job_.dry_run          ? RunStatus::kDryRun
                                             : RunStatus::kPublished;
    if (record_.status != RunStatus::kPublished) return;
    Editor& editor = start_editing();
    keys.describe(editor.edits);
    if (spool) {
      record_.rows = executors_ ? merge_on_cluster(*executors_, *spool, merge_ranges_, editor)
                                : merge_rows(*spool, editor, sink.key_limits());
    }
    editor.copy_stored_rows(record_);
  }

  [[nodiscard]] TableKeys table_keys() const {
    RunRecord planned{.replaced = batch_.replaced};
    for (const Delivery& delivery : batch_.deliveries) {
      if (delivery.record.rereads) planned.inputs.push_back(delivery.record);
    }
    return {contract_, publisher_.table(), state(), replaced_rows(state(), planned)};
  }

  void require_allowed(const CheckingSink& sink, const TableShape& shape) const {
    state().require_fit(shape, contract_.plan.mode);
    refuse_unasked_changes(contract_, sink.input(), sink.plan(), shape);
  }

  void require_fit(const CheckingSink& sink) const {
    try {
      require_allowed(sink, shape_);
    } catch (const Error& error) {
      if (!batch_.rereads()) throw;
      throw Error(error.kind(),
                  fmt::format("{}. If the table took its types from the record that was cut short, "
                              "bring back every input from that load on, roll back to the version "
                              "before it and run again",
                              error.what()));
    }
  }

  std::vector<BadFile> check_each_file(const ReadResults& results) {
    if (!batch_.are_files) return {};
    const std::vector<Delivery>& files = batch_.deliveries;
    FileRefusals refusals(feed_);
    for (const Delivery& file : files) refusals.collect([&] { feed_.verify(file); });
    refusals.throw_first();
    std::vector<BadFile> bad_files =
        check_files(contract_, results, files, record_, questions_, control_);
    for (const auto& [location, reason] : bad_files) {
      BadFile file{location, reason};
      const auto reject = std::ranges::find(record_.rejects, location, &SampleRow::file);
      if (reject != record_.rejects.end())
        file.reason += fmt::format("; line {}: {}", reject->line, reject->reason);
      if (feed_.hold(file)) record_.held.push_back(std::move(file));
    }
    // If no good file is left, the run ends as refused, so that its rejects are stored.
    if (record_.held.size() > batch_.held.size() && bad_files.size() < files.size())
      throw StartOver();
    return bad_files;
  }

  void read(CheckingSink& sink, StagedSink* files, TableKeys& keys, CountingLog& rejects,
            CountingLog& repairs) {
    std::vector<Extent> extents;
    ReadJob job = read_job(contract_, rejects, repairs, control_);
    job.extents = &extents;
    for (const Delivery& delivery : batch_.deliveries) {
      job.inputs.push_back(delivery.input);
      extents.push_back(delivery.extent);
    }
    FileRefusals drifted(feed_);
    job.inspect = [&, last = job.inputs.back().get()](const Input& input, const Layout& layout) {
      publisher_.redactor().learn(input, layout);
      // The cast is safe, since the check only opens the input again.
      drifted.collect(
          [&] { refuse_drift(contract_, const_cast<Input&>(input), layout, &control_); });
      if (&input == last) drifted.throw_first();
    };
    Summary summary;
    if (executors_) {
      ClusterRead read = read_on_cluster(*executors_, job,
                                         {sink, files, keys, rejects, repairs, publisher_.load()});
      summary = std::move(read.summary);
      merge_ranges_ = std::move(read.merge_ranges);
      feed_.during_read(batch_);
    } else {
      summary = read_here(job, sink, keys);
    }
    for (std::size_t at = 0; at < extents.size(); ++at) batch_.deliveries[at].extent = extents[at];
    record_.spellings = summary.spellings;
    std::ranges::copy(summary.notes, std::back_inserter(record_.notes));
  }

  Summary read_here(ReadJob& job, CheckingSink& sink, TableKeys& keys) {
    const bool has_thread_to_spare = job.options.thread_count() > 1;
    auto feed_work = std::async(has_thread_to_spare ? std::launch::async : std::launch::deferred,
                                [&] { feed_.during_read(batch_); });
    Summary summary = read_into(job, sink);
    feed_work.get();
    // The rejects and repairs of a further read are those of the first.
    UnusedLog known;
    job.rejects = job.repairs = &known;
    while (keys.settle(sink)) read_into(job, sink);
    return summary;
  }

  void count_records(const RowStats& stats) {
    for (Delivery& delivery : batch_.deliveries) {
      InputRecord& input = delivery.record;
      const Counts& read = delivery.extent.counts;
      const auto found = stats.inputs.find(input.location);
      const InputStats kept = found == stats.inputs.end() ? InputStats() : found->second;
      input.records = {.loaded = kept.loaded,
                       .rejected = read.rejected,
                       .filtered = read.loaded - kept.loaded,
                       .duplicates = kept.duplicates,
                       .repaired = read.repaired,
                       .skipped = read.skipped() + input.records.skipped};
      input.layout = delivery.extent.layout;
    }
    std::vector<std::vector<std::string>> notes(batch_.deliveries.size());
    questions_.for_each(1, notes.size(), [&](std::size_t at) {
      feed_.after_read(batch_.deliveries[at], notes[at]);
    });
    for (std::size_t at = 0; const Delivery& delivery : batch_.deliveries) {
      std::ranges::move(notes[at++], std::back_inserter(record_.notes));
      record_.inputs.push_back(delivery.record);
      record_.records += delivery.record.records;
    }
  }

  // An empty export is far more often an upstream failure than a wish for an empty table.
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

  Contract contract_;
  const RunJob& job_;
  const RunWatchers& watchers_;
  Feed& feed_;
  Control& control_;
  Publisher publisher_;
  RunRecord& record_;
  FileQuestions questions_;
  std::unique_ptr<Executors> executors_;  // Null in a local run.
  FeedBatch batch_;
  KeyRanges merge_ranges_;                 // Of the keys that tasks have spooled.
  std::vector<std::string> still_purged_;  // Its inputs that are as they were at a purge.
  TableShape shape_;                       // Of the rows that were read.
  std::optional<Editor> editor_;           // Set if the rows are to be published.
};

}  // namespace

RunRecord load_batch(const Contract& contract, const RunJob& job, const RunWatchers& watchers,
                     Feed& feed, std::chrono::steady_clock::time_point start) {
  for (int commits = 1;;) {
    try {
      return LoadAttempt(contract, job, watchers, feed)
          .run(commits < CommitConflict::kMostAttempts, start);
    } catch (const StartOver&) {  // NOLINT(bugprone-empty-catch): the feed knows what is left
    } catch (const CommitConflict&) {
      ++commits;  // The other writer's ledger says what is left.
    }
  }
}

}  // namespace cleave
