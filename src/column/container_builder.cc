#include "column/container_builder.h"

#include <arrow/array/data.h>

#include <algorithm>
#include <numeric>

#include "core/strings.h"

namespace cleave {
namespace {

/// An array or map in delimited text, whose items have delimiters of their own.
class NestedBuilder final : public ContainerBuilder {
 public:
  explicit NestedBuilder(const ValueParser& parser)
      : ContainerBuilder(parser), is_map_(parser.type->id() == arrow::Type::MAP) {
    for (const auto& field : parts_of(*parser.type)) {
      ValueParser item = parser;
      item.type = field->type();
      if (parser.settings->format_for(*item.type)) item.spelling = DateSpelling::kFormatted;
      children_.push_back({parts.emplace_back(make_builder(item)).get()});
    }
  }

 private:
  struct Child {
    ColumnBuilder* builder;
    std::vector<std::string_view> items;
    Cells cells;
  };

  /// Adds the items of `text`, unless a key is missing or occurs twice.
  bool add_items(std::string_view text) {
    const std::string& key_delimiter = parser_.settings->key_delimiter;
    if (text.empty()) return true;
    std::vector<std::string_view> items = split(text, parser_.settings->item_delimiter);
    if (is_map_) {
      std::vector<std::string_view> values;
      for (std::string_view& item : items) {
        const std::size_t cut = item.find(key_delimiter);
        if (cut == std::string_view::npos) return false;
        values.push_back(item.substr(cut + key_delimiter.size()));
        item = item.substr(0, cut);
      }
      std::vector<std::string_view> keys = items;
      std::ranges::sort(keys);
      if (std::ranges::adjacent_find(keys) != keys.end()) return false;
      children_[1].items.insert(children_[1].items.end(), values.begin(), values.end());
    }
    children_[0].items.insert(children_[0].items.end(), items.begin(), items.end());
    return true;
  }

  /// Converts the items that were added, and returns those that did not fit.
  std::vector<std::uint32_t> convert_items(const Run& run) {
    std::vector<std::uint32_t> misfits;
    for (Child& child : children_) {
      const bool is_key = is_map_ && &child == children_.data();
      const bool is_text_key =
          is_key && parts_of(*parser_.type)[0]->type()->id() == arrow::Type::STRING;
      child.cells.text = run.cells.text;
      child.cells.resize(child.items.size());
      for (std::size_t at = 0; at < child.items.size(); ++at) {
        const std::string_view item = child.items[at];
        child.cells.set(at, item, true);
        if (!is_key && item == "\\N") child.cells.sizes[at] = 0;
        if (is_key && !is_text_key && is_null_word(trim(item))) misfits.push_back(at);
      }
      child.builder->append(child.cells, run.growth, misfits);
      child.items.clear();
    }
    return misfits;
  }

  void convert(const Run& run) override {
    const std::size_t rows = run.cells.count;
    std::vector<bool> is_misfit(rows);
    std::vector<std::uint32_t> ends(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      is_misfit[row] = !add_items(run.cells[row]);
      ends[row] = children_[0].items.size();
    }
    lengths.resize(rows);
    std::adjacent_difference(ends.begin(), ends.end(), lengths.begin());
    ContainerBuilder::convert(run);
    for (const std::uint32_t item : convert_items(run)) {
      is_misfit[std::ranges::upper_bound(ends, item) - ends.begin()] = true;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      if (is_misfit[row]) run.set_misfit(row);
    }
  }

  bool is_map_;
  std::vector<Child> children_;
};

}  // namespace

std::unique_ptr<ColumnBuilder> make_nested_builder(const ValueParser& parser) {
  return std::make_unique<NestedBuilder>(parser);
}

void ContainerBuilder::truncate(std::size_t size) {
  ColumnBuilder::truncate(size);
  const bool has_offsets = size > 0 && parser_.type->id() != arrow::Type::STRUCT;
  for (const auto& part : parts)
    part->truncate(has_offsets ? offsets_.as<std::int32_t>()[size] : size);
}

void ContainerBuilder::convert(const Run& run) {
  if (parser_.type->id() == arrow::Type::STRUCT) return;
  auto* offsets = offsets_.reserve<std::int32_t>(size() + 1 + run.cells.count, 0, run.growth);
  offsets[0] = 0;
  for (std::size_t row = 0, at = size(); row < run.cells.count; ++row, ++at) {
    offsets[at + 1] = offsets[at] + static_cast<std::int32_t>(lengths[row]);
  }
}

void ContainerBuilder::finish_into(arrow::ArrayData& array) {
  for (const auto& part : parts) array.child_data.push_back(part->finish());
  if (parser_.type->id() == arrow::Type::STRUCT) return;
  offsets_.reserve<std::int32_t>(size() + 1, 0, 1)[0] = 0;
  array.buffers.push_back(offsets_.finish((size() + 1) * sizeof(std::int32_t)));
  if (parser_.type->id() != arrow::Type::MAP) return;
  array.child_data = {arrow::ArrayData::Make(
      parser_.type->field(0)->type(), array.child_data[0]->length, {nullptr}, array.child_data, 0)};
}

}  // namespace cleave
