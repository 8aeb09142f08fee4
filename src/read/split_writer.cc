#include "read/split_writer.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "io/archive/archive.h"

namespace cleave {

std::uint64_t text_bytes(const Plan& plan, const Segment& segment) {
  constexpr std::uint64_t kUsualCompression = 4;
  if (segment.end != kUnknownEnd) return segment.end - segment.begin;
  return plan.sources[segment.source].input->stored_size().value_or(0) * kUsualCompression;
}

Segment whole_segment(const Plan& plan, std::size_t source) {
  const Source& whole = plan.sources[source];
  return {source, whole.begin, whole.end, whole.first_line};
}

bool may_part(const Input& before, const Input& input) {
  const Input* solid = solid_archive_of(input);
  return solid == nullptr || solid != solid_archive_of(before);
}

std::vector<std::span<const Segment>> group_segments(const Plan& plan,
                                                     std::span<const Segment> segments,
                                                     std::uint64_t bytes) {
  std::vector<std::span<const Segment>> groups;
  std::size_t first = 0;
  // If one group gets more than its share, the next gets that much less.
  std::uint64_t owed = 0;
  for (std::size_t at = 0; at < segments.size(); ++at) {
    const Segment& segment = segments[at];
    const Source& source = plan.sources[segment.source];
    const bool opens = segment.begin == source.begin && segment.source > 0;
    const std::uint64_t weight = text_bytes(plan, segment) + (opens ? kOpeningCost : 0);
    if (at > first && owed + weight / 2 > bytes &&
        may_part(*plan.sources[segments[at - 1].source].input, *source.input)) {
      groups.push_back(segments.subspan(first, at - first));
      first = at;
      owed = std::min(owed - std::min(owed, bytes), bytes / 2);
    }
    owed += weight;
  }
  groups.push_back(segments.subspan(first));
  return groups;
}

void refuse_typed_inputs() {
  throw Error(ErrorKind::kUsage,
              "only text can be shared among tasks; read Parquet, ORC and tables with Spark's own "
              "readers, or run without a cluster");
}

SplitContent::FileShape packed_shape(const Shape& shape) {
  return {shape.layout, std::string(shape.format().name), shape.format().pack_state(shape.layout),
          shape.places, shape.group};
}

InputLocator::InputLocator(const Inputs& given, bool may_grow) : may_grow_(may_grow) {
  for (std::size_t at = 0; at < given.size(); ++at) places_.emplace(given[at].get(), at);
}

SplitContent::File InputLocator::of(const Input& input) const {
  const Input& file = outermost(input);
  const bool is_local = input.local_file() != nullptr;
  const bool is_member = &file != &input;
  return {places_.at(places_.contains(&input) ? &input : &file),
          input.name(),
          is_local ? std::filesystem::absolute(file.name()).string() : file.name(),
          std::string(is_member ? whole_path(input) : ""),
          input.stored_size().value_or(0),
          input.stamp(),
          is_local && !is_member && may_grow_};
}

SplitWriter::SplitWriter(const Plan& plan, const InputLocator& names, SplitContent blank)
    : plan_(plan), names_(names), blank_(std::move(blank)) {
  blank_.has_made_up_names = plan.has_made_up_names;
  blank_.groups = plan.groups;
  blank_.all_names = plan.all_names;
  if (plan.outline) blank_.outline = {*plan.outline};
  for (std::size_t number = 0; number < plan.sources.size(); ++number) {
    first_users_.emplace(plan.sources[number].shape.get(), number);
  }
  find_witnesses();
}

// Formats describe a column by the kinds of input that have it. A split of text logs, for example,
// must know that a JSON log among the other inputs makes a struct of some column.
void SplitWriter::find_witnesses() {
  std::map<std::pair<const Format*, bool>, std::set<std::size_t>> columns_by_kind;
  for (std::size_t number = 0; number < plan_.sources.size(); ++number) {
    const Shape& shape = *plan_.sources[number].shape;
    if (first_users_.at(&shape) != number) continue;
    const auto [kind, is_new] = columns_by_kind.try_emplace(
        {&shape.format(), shape.format().changes_columns(shape.layout)});
    const std::size_t known = kind->second.size();
    kind->second.insert(shape.places.begin(), shape.places.end());
    if (is_new || kind->second.size() > known) witnesses_.push_back(number);
  }
  if (columns_by_kind.size() == 1) witnesses_.clear();
}

SplitContent SplitWriter::content(std::span<const Segment> segments) const {
  SplitContent split = blank_;
  std::unordered_map<const Shape*, std::size_t> shapes;
  const auto add_file = [&](std::size_t number) {
    const Source& source = plan_.sources[number];
    const auto [shape, is_new] = shapes.emplace(source.shape.get(), split.shapes.size());
    if (is_new) split.shapes.push_back(packed_shape(*source.shape));
    split.files.push_back(names_.of(*source.input));
    split.files.back().shape = shape->second;
    split.files.back().end = source.end;
  };
  for (const std::size_t witness : witnesses_) add_file(witness);
  for (std::size_t at = 0; at < segments.size(); ++at) {
    const Segment& segment = segments[at];
    if (at > 0 && segments[at - 1].source == segment.source) {
      split.segments.back().end = segment.end;
      split.segments.back().counts += segment.counts;
      continue;
    }
    const Source& source = plan_.sources[segment.source];
    if (segment.begin == source.begin) split.skipped += source.skipped;
    const std::size_t first_user = first_users_.at(source.shape.get());
    if (first_user != segment.source && !shapes.contains(source.shape.get())) add_file(first_user);
    add_file(segment.source);
    split.segments.push_back(segment);
    split.segments.back().source = split.files.size() - 1;
  }
  return split;
}

}  // namespace cleave
