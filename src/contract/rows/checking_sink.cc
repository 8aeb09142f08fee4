#include "contract/rows/checking_sink.h"

#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <fmt/format.h>

#include "contract/rows/column_changes.h"
#include "contract/spec/trailer.h"
#include "core/arrow_check.h"
#include "core/strings.h"
#include "sql/provenance.h"
#include "table/edit/merge.h"
#include "write/old_readers.h"

namespace cleave {
namespace {

// A query costs about as much to start as to run on a few thousand rows.
constexpr std::size_t kLeastBatchBytes = 2 << 20;

sql::Evaluated without_rows(sql::Evaluated batch, const std::vector<std::int32_t>& dropped) {
  if (dropped.empty()) return batch;
  std::vector<std::uint8_t> flags(batch.rows->num_rows(), 1);
  for (const std::int32_t row : dropped) flags[row] = 0;
  arrow::BooleanBuilder builder;
  check(builder.AppendValues(flags.data(), std::ssize(flags)));
  const auto kept = unwrap(builder.Finish());
  batch.rows = unwrap(arrow::compute::Filter(batch.rows, kept)).record_batch();
  for (auto& failed : batch.failed) {
    failed = unwrap(arrow::compute::Filter(failed, kept)).array_as<arrow::BooleanArray>();
  }
  return batch;
}

std::optional<Error> null_key_in(const arrow::RecordBatch& rows, std::span<const int> key) {
  for (const int column : key) {
    const std::shared_ptr<arrow::Array> values = rows.column(column);
    if (values->null_count() == 0) continue;
    std::int64_t row = 0;
    while (values->IsValid(row)) ++row;
    Place place = sql::place_of(rows, row);
    place.column = rows.column_name(column);
    return Error(
        ErrorKind::kRefused,
        fmt::format("{}, line {}: the key '{}' is null, so the record cannot be merged. To "
                    "reject such records, give the column `nullable: false`",
                    visible(place.file), place.line, visible(place.column)),
        place);
  }
  return std::nullopt;
}

}  // namespace

// Applies the rules to one part's rows, counts them, and passes them to the next sink.
class CheckingSink::CheckedRows final : public Part {
 public:
  explicit CheckedRows(CheckingSink& sink)
      : sink_(sink),
        stats_(sink.empty_stats()),
        next_(sink.next_ != nullptr ? sink.next_->new_part() : nullptr) {}

  void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    add(sink_.evaluate(batch, stats_.erased));
  }

  void add(const sql::Evaluated& batch) {
    if (batch.rows->num_rows() == 0) return;
    stats_.add(*batch.rows, sink_.gated_);
    for (std::size_t at = 0; at < sink_.contract_.rules.size(); ++at) {
      const Rule& rule = sink_.contract_.rules[at];
      if (rule.kind == Rule::Kind::kRows)
        count_failures(at, *batch.rows, *batch.failed[rule.check]);
    }
    note_keys(batch.rows);
    const sql::Evaluated stored{sink_.plan_->stored.of(batch.rows, refusal_), batch.failed};
    if (sink_.watcher_) sink_.watcher_(stored);
    if (next_) next_->append(sink_.spooled_ ? for_spool(stored) : stored.rows);
  }

  void count_erased(std::uint64_t rows) { stats_.erased += rows; }

  void count_duplicates(const arrow::RecordBatch& rows, const std::vector<std::int32_t>& repeats) {
    const auto files = sql::source_files(rows);
    auto input = stats_.inputs.end();
    for (const std::int32_t row : repeats) {
      const std::string_view file = sql::file_of(*files, row);
      if (input == stats_.inputs.end() || input->first != file) {
        input = stats_.inputs.try_emplace(std::string(file)).first;
      }
      ++input->second.duplicates;
    }
  }

  void seal() override {
    if (next_) next_->seal();
  }

  void commit() override {
    if (refusal_) throw Error(*refusal_);
    sink_.partitions.merge(partitions_);
    for (const auto& [set, rule, rows, keys] : keyed_) {
      Failures& failures = stats_.rules[rule];
      for (const std::int32_t row : sink_.repeats_[set].next(keys.hashes, keys.ranges)) {
        ++failures.count;
        failures.sample(*rows, row, sink_.plan_->reads[rule].direct, sink_.contract_.privacy);
      }
    }
    sink_.stats_.merge(stats_);
    if (next_) next_->commit();
  }

  void store() override {
    keyed_.clear();
    if (next_) next_->store();
  }

 private:
  struct Keyed {
    std::size_t set;
    std::size_t rule;
    std::shared_ptr<arrow::RecordBatch> rows;
    BatchKeys keys;
  };

  void note_keys(const std::shared_ptr<arrow::RecordBatch>& rows) {
    for (std::size_t set = 0; set < sink_.repeats_.size(); ++set) {
      if (const auto rule = sink_.contract_.key_sets[set].rule)
        keyed_.push_back({set, *rule, rows, BatchKeys(*rows, sink_.plan_->keys[set])});
    }
    if (!refusal_) refusal_ = null_key_in(*rows, sink_.plan_->merge_key);
    if (sink_.partition_columns_.empty()) return;
    std::vector<KeyHash> all = hash_keys(*rows, sink_.partition_columns_, Nulls::kAreValues);
    partitions_.insert(all.begin(), std::ranges::unique(all).begin());
  }

  [[nodiscard]] std::shared_ptr<arrow::RecordBatch> for_spool(const sql::Evaluated& batch) const {
    const std::int64_t rows = batch.rows->num_rows();
    const std::optional<std::size_t> deletes = sink_.contract_.delete_when;
    arrow::ArrayVector columns = batch.rows->columns();
    columns.insert(columns.begin(),
                   deletes ? batch.failed[*deletes]
                           : unwrap(arrow::MakeArrayFromScalar(arrow::BooleanScalar(true), rows)));
    return arrow::RecordBatch::Make(sink_.spooled_, rows, std::move(columns));
  }

  void count_failures(std::size_t rule, const arrow::RecordBatch& rows,
                      const arrow::BooleanArray& failed) {
    Failures& failures = stats_.rules[rule];
    std::int64_t left = failed.true_count();
    failures.count += left;
    for (std::int64_t row = 0; left > 0 && failures.samples.size() < kMostSamples; ++row) {
      if (!failed.Value(row)) continue;
      failures.sample(rows, row, sink_.plan_->reads[rule].direct, sink_.contract_.privacy);
      --left;
    }
  }

  CheckingSink& sink_;
  RowStats stats_;
  std::unique_ptr<Part> next_;
  std::vector<Keyed> keyed_;
  std::set<KeyHash> partitions_;
  std::optional<Error> refusal_;  // It waits for `commit`, since the part may yet be discarded.
};

// Duplicates can be found only in input order, so in `commit`, which is serial. The costly rest
// waits for `store`, which runs in parallel, and `commit_in_turn` then restores the order.
class CheckingSink::DeduplicatingPart final : public Part {
 public:
  explicit DeduplicatingPart(CheckingSink& sink) : sink_(sink) {}

  void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    sql::Evaluated evaluated = sink_.evaluate(batch, erased_);
    BatchKeys keys(*evaluated.rows, sink_.plan_->keys[0]);
    held_.push_back({std::move(evaluated), std::move(keys), {}});
  }

  void commit() override {
    for (Held& held : held_)
      held.repeats = sink_.repeats_[0].next(held.keys.hashes, held.keys.ranges);
    turn_ = sink_.turns_given_++;
  }

  void store() override {
    auto rows = std::make_unique<CheckedRows>(sink_);
    rows->count_erased(erased_);
    for (Held& held : held_) {
      rows->count_duplicates(*held.batch.rows, held.repeats);
      rows->add(without_rows(std::move(held.batch), held.repeats));
    }
    held_.clear();
    rows->seal();
    sink_.commit_in_turn(turn_, std::move(rows));
  }

 private:
  struct Held {
    sql::Evaluated batch;
    BatchKeys keys;
    std::vector<std::int32_t> repeats;
  };

  CheckingSink& sink_;
  std::vector<Held> held_;
  std::uint64_t erased_ = 0;
  std::uint64_t turn_ = 0;
};

// Sums the rows as they were read, before any is changed or left out.
class CheckingSink::SummingPart final : public Part {
 public:
  SummingPart(CheckingSink& sink, std::unique_ptr<Part> next)
      : sink_(sink), next_(std::move(next)) {}

  void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    sums_.add(*batch, sink_.summed_, sink_.decimal_marks_);
    next_->append(batch);
  }
  void seal() override { next_->seal(); }
  void commit() override {
    sink_.stats_.sums.merge(sums_);
    next_->commit();
  }
  void store() override { next_->store(); }

 private:
  CheckingSink& sink_;
  std::unique_ptr<Part> next_;
  FileSums sums_;
};

CheckingSink::CheckingSink(const Contract& contract, std::unique_ptr<RowPlan> plan, Sink* next,
                           const Control* control, Watcher watcher)
    : contract_(contract),
      plan_(std::move(plan)),
      next_(next),
      control_(control),
      watcher_(std::move(watcher)),
      decimal_marks_(decimal_marks(contract.reading)),
      repeats_(contract.key_sets.size()) {}

CheckingSink::~CheckingSink() = default;

SinkNeeds CheckingSink::needs() const {
  SinkNeeds needs = next_ != nullptr ? next_->needs() : SinkNeeds();
  if (!contract_.program.empty()) needs.batch_bytes = std::max(needs.batch_bytes, kLeastBatchBytes);
  return needs;
}

RowStats CheckingSink::empty_stats() const {
  RowStats stats;
  stats.columns = plan_->empty_columns;
  stats.rules.resize(contract_.rules.size());
  return stats;
}

void CheckingSink::start(const std::shared_ptr<arrow::Schema>& input) {
  waiting_.clear();
  input_ = input;
  adapter_ = std::make_unique<SchemaAdapter>(contract_, input);
  lookups_ = std::make_unique<LookupJoins>(contract_, adapter_->output());
  const std::shared_ptr<arrow::Schema>& schema = lookups_->output();
  turn_ = turns_given_ = 0;
  const auto is_alike = [](const auto& left, const auto& right) {
    return left->name() == right->name() && left->type()->Equals(right->type());
  };
  if (!plan_ ||
      !std::ranges::equal(plan_->evaluator.input_schema()->fields(), schema->fields(), is_alike)) {
    plan_ = std::make_unique<RowPlan>(contract_, schema, control_);
  }
  plan_->keep_types_of(columns_that_keep_types(contract_, *plan_));
  plan_->stored.fit_to_table(contract_, plan_->output());
  if (contract_.plan.options.old_readers) {
    require_fit_for_old_readers(*plan_->stored_schema(), contract_.plan.options);
  }
  summed_ = contract_.trailer ? contract_.trailer->summed_columns(*input) : std::vector<int>();
  gated_.clear();
  for (const Setting& gate : contract_.settings["gates"]["max_null_rate"].children) {
    gated_.push_back(plan_->output().GetFieldIndex(gate.key));
  }
  stats_ = empty_stats();
  stats_.misses.resize(contract_.lookups.size());
  start_keys();
  if (next_ != nullptr) next_->start(spooled_ ? spooled_ : plan_->stored_schema());
}

KeyLimits CheckingSink::key_limits() const {
  const std::size_t searches = repeats_.size() + (plan_->merge_key.empty() ? 0 : 1);
  const Options share = contract_.with_limits({});
  return {.memory =
              share.memory.value_or(KeyLimits::kDefaultMemory) / std::max<std::size_t>(searches, 1),
          .spill_beside = spill_beside,
          .threads = share.thread_count(),
          .control = control_};
}

void CheckingSink::start_keys() {
  const arrow::Schema& output = plan_->output();
  const LoadPlan& storing = contract_.plan;
  for (Repeats& repeats : repeats_) repeats.start(key_limits());
  erased_ = ErasedRows(contract_.erased_rows, output);
  partitions.clear();
  if (storing.mode == LoadMode::kOverwritePartitions && !repeats_.empty() &&
      !contract_.table_columns.empty()) {
    partition_columns_ = columns_named(output, storing.options.partition_by);
    std::erase_if(partition_columns_,
                  [&](int at) { return !can_be_key(*output.field(at)->type()); });
  }
  if (storing.mode != LoadMode::kMerge) return;
  const std::string why = why_no_rank(output, columns_named(output, storing.merge.latest_by));
  if (!why.empty()) contract_.settings["target"]["latest_by"].refuse(why);
  spooled_ = unwrap(plan_->stored_schema()->AddField(
      0, arrow::field(std::string(kUpsertsColumn), arrow::boolean())));
}

sql::Evaluated CheckingSink::evaluate(const std::shared_ptr<arrow::RecordBatch>& batch,
                                      std::uint64_t& erased) const {
  sql::Evaluated evaluated = plan_->evaluator.evaluate(batch);
  std::vector<std::int32_t> found = erased_.find(*evaluated.rows);
  std::erase_if(found, [&](std::int32_t row) {
    return !contract_.was_purged(sql::file_of(*sql::source_files(*evaluated.rows), row));
  });
  erased += found.size();
  return without_rows(std::move(evaluated), found);
}

std::unique_ptr<Part> CheckingSink::new_part() {
  std::unique_ptr<Part> part;
  if (contract_.key_sets.empty() || contract_.key_sets[0].rule) {
    part = std::make_unique<CheckedRows>(*this);
  } else {
    part = std::make_unique<DeduplicatingPart>(*this);
  }
  part = adapter_->wrap(lookups_->wrap(std::move(part), stats_.misses));
  if (summed_.empty()) return part;
  return std::make_unique<SummingPart>(*this, std::move(part));
}

// No thread waits for its turn. The one that brings the next part also commits any later ones that
// have already arrived.
void CheckingSink::commit_in_turn(std::uint64_t turn, std::unique_ptr<CheckedRows> rows) {
  std::vector<std::unique_ptr<CheckedRows>> committed;
  {
    const std::scoped_lock lock(mutex_);
    waiting_[turn] = std::move(rows);
    for (; waiting_.contains(turn_); ++turn_) {
      committed.push_back(std::move(waiting_.extract(turn_).mapped()));
      committed.back()->commit();
    }
  }
  for (const auto& part : committed) part->store();
}

}  // namespace cleave
