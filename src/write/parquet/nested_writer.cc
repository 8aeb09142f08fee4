// Shreds nested values into the values and levels of each leaf.

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>

#include <algorithm>

#include "write/columnar/values.h"
#include "write/parquet/column_writer.h"

namespace cleave::columnar::parquet_format {
namespace {

constexpr std::size_t kRecordsAtOnce = 2048;  // A page can end only between such groups.

void add_range(std::vector<Levels::Range>& ranges, std::size_t first, std::size_t count) {
  if (!ranges.empty() && ranges.back().first + ranges.back().count == first) {
    ranges.back().count += count;
  } else if (count > 0) {
    ranges.push_back({first, count});
  }
}

/// Calls `reached(entry, row)` for each entry that has a row, and `ended(entry)` for the others.
template <typename Reached, typename Ended>
void for_each_entry(const Levels& levels, Reached reached, Ended ended) {
  const std::uint32_t* const definitions = levels.definitions.data();
  const std::uint32_t most = levels.most_definition;
  std::size_t entry = 0;
  for (const auto [first, count] : levels.ranges) {
    for (std::size_t row = first; row < first + count; ++row) {
      while (definitions[entry] < most) ended(entry++);
      reached(entry++, row);
    }
  }
  while (entry < levels.definitions.size()) ended(entry++);
}

/// One field of a nested column, at any depth.
class FieldShredder {
 public:
  FieldShredder(const arrow::Field& field, GroupContext& context) : field_(field) {
    for (const auto& child : field.type()->fields()) children_.emplace_back(*child, context);
    if (children_.empty()) leaf_ = make_leaf_writer(field, context);
  }

  /// `above` holds the parent's levels. Adding `shift` to its ranges gives rows of `array`.
  void append(const arrow::ArrayData& array, const Levels& above, std::size_t shift) {
    own_ = above;
    for (Levels::Range& range : own_.ranges) range.first += shift;
    add_validity(array);
    if (leaf_) return leaf_->append_leaf(array, own_);
    if (array.type->id() != arrow::Type::STRUCT) {
      list_items(array);
      return children_[0].append(*array.child_data[0], items_, 0);
    }
    for (std::size_t at = 0; at < children_.size(); ++at) {
      children_[at].append(*array.child_data[at], own_, array.offset);
    }
  }

  void finish(std::vector<Chunk>& chunks) {
    if (leaf_) std::exchange(leaf_, nullptr)->finish(chunks);
    for (FieldShredder& child : children_) child.finish(chunks);
  }

 private:
  void add_validity(const arrow::ArrayData& array) {
    const std::uint8_t* const validity = Rows{array, 0, 0}.validity();
    const std::uint32_t step = field_.nullable() ? 1 : 0;
    const std::uint32_t most = own_.most_definition;
    if (validity == nullptr) {
      for (std::uint32_t& level : own_.definitions) level += level == most ? step : 0;
    } else {
      std::vector<Levels::Range> present;
      for_each_entry(
          own_,
          [&](std::size_t entry, std::size_t row) {
            const bool is_valid = arrow::bit_util::GetBit(validity, array.offset + row);
            if (step == 0 && !is_valid) refuse_nulls_in(field_);
            own_.definitions[entry] += is_valid ? step : 0;
            if (!leaf_ && is_valid) add_range(present, row, 1);
          },
          [](std::size_t /*entry*/) {});
      // A leaf's writer skips nulls itself.
      if (!leaf_) own_.ranges = std::move(present);
    }
    own_.most_definition += step;
  }

  void list_items(const arrow::ArrayData& array) {
    const auto* const offsets = array.GetValues<std::int32_t>(1);
    std::size_t most_entries = own_.definitions.size();
    items_.ranges.clear();
    for (const auto [first, count] : own_.ranges) {
      add_range(items_.ranges, offsets[first], offsets[first + count] - offsets[first]);
      most_entries += offsets[first + count] - offsets[first];
    }
    items_.records = own_.records;
    items_.most_definition = own_.most_definition + 1;
    items_.most_repetition = own_.most_repetition + 1;
    // Fill in the levels of an array's later items. Those of its first item are overwritten below.
    items_.definitions.assign(most_entries, items_.most_definition);
    items_.repetitions.assign(most_entries, items_.most_repetition);
    std::size_t next = 0;
    const auto start = [&](std::size_t entry, std::size_t items) {
      items_.definitions[next] = own_.definitions[entry] + (items > 0 ? 1 : 0);
      items_.repetitions[next] = own_.repetitions.empty() ? 0 : own_.repetitions[entry];
      next += std::max<std::size_t>(items, 1);
    };
    for_each_entry(
        own_,
        [&](std::size_t entry, std::size_t row) { start(entry, offsets[row + 1] - offsets[row]); },
        [&](std::size_t entry) { start(entry, 0); });
    items_.definitions.resize(next);
    items_.repetitions.resize(next);
  }

  const arrow::Field& field_;
  std::vector<FieldShredder> children_;
  std::unique_ptr<LeafWriter> leaf_;
  Levels own_;
  Levels items_;
};

class NestedWriter final : public ColumnWriter {
 public:
  NestedWriter(const arrow::Field& field, GroupContext& context) : top_(field, context) {}

  void append(const arrow::ArrayData& array) override {
    const auto length = static_cast<std::size_t>(array.length);
    for (std::size_t first = 0; first < length; first += kRecordsAtOnce) {
      const std::size_t count = std::min(length - first, kRecordsAtOnce);
      top_.append(array, {count, {{0, count}}, std::vector<std::uint32_t>(count)}, first);
    }
  }

  void finish(std::vector<Chunk>& chunks) override { top_.finish(chunks); }

 private:
  FieldShredder top_;
};

}  // namespace

bool has_nested_writer(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  if (id != arrow::Type::STRUCT && id != arrow::Type::LIST && id != arrow::Type::MAP) return false;
  return type.num_fields() > 0 && std::ranges::all_of(type.fields(), [](const auto& field) {
           // Large strings and views could overflow a page, so Arrow writes those.
           const arrow::Type::type inner = field->type()->id();
           return !arrow::is_large_binary_like(inner) && !arrow::is_binary_view_like(inner) &&
                  has_column_writer(*field->type());
         });
}

std::unique_ptr<ColumnWriter> make_column_writer(const arrow::Field& field, GroupContext& context) {
  if (field.type()->num_fields() == 0) return make_leaf_writer(field, context);
  return std::make_unique<NestedWriter>(field, context);
}

}  // namespace cleave::columnar::parquet_format
