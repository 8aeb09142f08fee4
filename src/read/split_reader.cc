// `read_split` of splits.h.
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "core/arrow_check.h"
#include "core/simd.h"
#include "io/url.h"
#include "read/split_restore.h"
#include "read/splits.h"
#include "read/template_column.h"

namespace cleave {
namespace {

/// Hands some of the columns on to another sink.
class SelectingSink final : public Sink {
 public:
  SelectingSink(Sink& sink, std::vector<int> columns) : sink_(sink), columns_(std::move(columns)) {}

  [[nodiscard]] SinkNeeds needs() const override { return sink_.needs(); }
  void finish() override { sink_.finish(); }

  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    if (std::exchange(is_started_, true)) return;  // Each file may have a pass of its own.
    arrow::FieldVector fields;
    for (const int column : columns_) fields.push_back(schema->fields().at(column));
    sink_.start(arrow::schema(std::move(fields), schema->metadata()));
  }

  [[nodiscard]] std::unique_ptr<Part> new_part() override {
    return std::make_unique<SelectingPart>(sink_.new_part(), columns_);
  }

 private:
  class SelectingPart final : public Part {
   public:
    SelectingPart(std::unique_ptr<Part> part, const std::vector<int>& columns)
        : part_(std::move(part)), columns_(columns) {}

    void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
      part_->append(unwrap(batch->SelectColumns(columns_)));
    }
    void seal() override { part_->seal(); }
    void commit() override { part_->commit(); }
    void store() override { part_->store(); }

   private:
    std::unique_ptr<Part> part_;
    const std::vector<int>& columns_;
  };

  Sink& sink_;
  const std::vector<int> columns_;
  bool is_started_ = false;
};

template <typename Item>
void keep_places(std::vector<Item>& items, const std::vector<int>& places) {
  std::vector<Item> kept;
  kept.reserve(places.size());
  for (const int place : places) kept.push_back(items[place]);
  items = std::move(kept);
}

/// Takes the columns that are not wanted out of the read, and renumbers `wanted` to match.
void prune(Plan& plan, Typing& typing, std::vector<int>& wanted) {
  const auto count = static_cast<int>(plan.columns.size());
  std::vector<int> kept;
  std::ranges::copy_if(wanted, std::back_inserter(kept), [&](int place) { return place < count; });
  int next = 0;
  // The provenance columns follow those that are kept.
  const int dropped = count - static_cast<int>(kept.size());
  for (int& place : wanted) place = place < count ? next++ : place - dropped;
  keep_places(plan.specs, kept);
  keep_places(plan.columns, kept);
  for (auto& evidence : typing.evidence) keep_places(evidence, kept);
  for (auto& decisions : typing.decisions) keep_places(decisions, kept);
  std::set<Shape*> shapes;
  for (const Source& source : plan.sources) {
    if (source.shape->front_end) shapes.insert(source.shape.get());
  }
  for (Shape* shape : shapes) keep_places(shape->fields, kept);
}

Counts read_segments(const Plan& plan, const Typing& typing, std::span<const Segment> segments,
                     bool is_checked, Sink& sink) {
  const PassResult result = run_pass(plan, typing, {}, &sink);
  Counts counts;
  for (const Segment& planned : segments) {
    const Extent& read = result.extents[planned.source];
    const bool is_as_planned = read.end == planned.end &&
                               read.counts.loaded == planned.counts.loaded &&
                               read.counts.rejected == planned.counts.rejected;
    if (!result.types_held || result.grown_outline || (is_checked && !is_as_planned)) {
      refuse_changed(plan.sources[planned.source].input->name());
    }
    counts += read.counts;
  }
  return counts;
}

}  // namespace

Counts read_split(const ReadJob& given, std::string_view bytes, Sink& sink,
                  const std::optional<std::vector<int>>& columns,
                  const std::function<void()>& after_file) {
  simd_target();
  const SplitContent split = unpack_split(bytes);
  ReadJob job = without_templates(given);
  job.options.limit.reset();
  SplitFiles files(given);
  job.inputs = files.find_all(split);
  Plan plan = restore_plan(job, split);
  Typing typing(plan, split.evidence);
  typing.is_final = true;
  // There is nothing left to learn, so no value need be weighed.
  for (auto& decisions : typing.decisions) {
    for (ColumnDecision& decision : decisions) decision.is_open = false;
  }

  std::optional<SelectingSink> selection;
  const bool has_templates = !given.options.templates.empty();
  if (columns && has_templates) {
    selection.emplace(sink, *columns);
  } else if (columns) {
    std::vector<int> wanted = *columns;
    job.options.provenance = job.options.provenance && std::ranges::any_of(wanted, [&](int column) {
                               return column >= std::ssize(plan.columns);
                             });
    const auto is_clean = [](const Segment& segment) { return segment.counts.rejected == 0; };
    if (split.is_checked && std::ranges::all_of(split.segments, is_clean)) {
      prune(plan, typing, wanted);
    }
    selection.emplace(sink, std::move(wanted));
  }
  Sink& selected = selection ? *selection : sink;
  const auto templates =
      has_templates ? add_templates(selected, given.options, split.templates) : nullptr;
  Sink& rows = templates ? *templates : selected;

  Counts counts = split.skipped;
  if (!after_file) {
    counts += read_segments(plan, typing, split.segments, split.is_checked, rows);
    return counts;
  }
  const std::vector<Source> sources = std::move(plan.sources);
  for (Segment segment : split.segments) {
    plan.sources = {sources[std::exchange(segment.source, 0)]};
    counts += read_segments(plan, typing, {&segment, 1}, split.is_checked, rows);
    after_file();
  }
  return counts;
}

std::vector<std::string> locations_for_tasks(std::vector<std::string> locations) {
  std::erase_if(locations, [](const std::string& url) { return shown_location(url) == url; });
  return locations;
}

std::vector<std::size_t> inputs_of(std::string_view bytes) {
  const SplitContent split = unpack_split(bytes);
  std::vector<std::size_t> places;
  for (const Segment& segment : split.segments) places.push_back(split.files[segment.source].input);
  return places;
}

}  // namespace cleave
