// The builder of arrays and maps, whose items have delimiters of their own.
#include <arrow/array/data.h>

#include <algorithm>

#include "column/builder.h"
#include "core/strings.h"

namespace cleave {
namespace {

/// One list of items, or for a map two: keys and values.
class NestedBuilder final : public ColumnBuilder {
 public:
  explicit NestedBuilder(const Reading& reading)
      : ColumnBuilder(reading), is_map_(reading.type->id() == arrow::Type::MAP) {
    const arrow::DataType& holder = is_map_ ? *reading.type->field(0)->type() : *reading.type;
    for (const auto& field : holder.fields()) {
      Reading item = reading;
      item.type = field->type();
      children_.push_back({make_builder(item)});
    }
  }

  void truncate(std::size_t size) override {
    ColumnBuilder::truncate(size);
    const std::int32_t items = size == 0 ? 0 : offsets_.as<std::int32_t>()[size];
    for (const Child& child : children_) child.builder->truncate(items);
  }

 private:
  struct Child {
    std::unique_ptr<ColumnBuilder> builder;
    std::vector<std::string_view> items;
    Cells cells;
  };

  /// Adds the items of `text`, unless a key is missing or stands twice.
  bool add_items(std::string_view text) {
    const std::string& key_delimiter = reading_.settings->key_delimiter;
    if (text.empty()) return true;
    std::vector<std::string_view> items = split(text, reading_.settings->item_delimiter);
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
          is_key && reading_.type->field(0)->type()->field(0)->type()->id() == arrow::Type::STRING;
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
    auto* offsets = offsets_.reserve<std::int32_t>(size() + 1 + rows, 0, run.growth) + size();
    const auto start = static_cast<std::int32_t>(children_[0].builder->size());
    std::vector<bool> is_misfit(rows);
    offsets[0] = start;
    for (std::size_t row = 0; row < rows; ++row) {
      is_misfit[row] = !add_items(run.cells[row]);
      offsets[row + 1] = start + static_cast<std::int32_t>(children_[0].items.size());
    }
    for (const std::uint32_t item : convert_items(run)) {
      const auto place = start + static_cast<std::int32_t>(item);
      is_misfit[std::upper_bound(offsets, offsets + rows + 1, place) - offsets - 1] = true;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      if (is_misfit[row]) run.set_misfit(row);
    }
  }

  void finish_into(arrow::ArrayData& array) override {
    offsets_.reserve<std::int32_t>(size() + 1, 0, 1)[0] = 0;
    array.buffers.push_back(offsets_.finish((size() + 1) * sizeof(std::int32_t)));
    for (const Child& child : children_) array.child_data.push_back(child.builder->finish());
    if (is_map_) {
      array.child_data = {arrow::ArrayData::Make(reading_.type->field(0)->type(),
                                                 array.child_data[0]->length, {nullptr},
                                                 array.child_data, 0)};
    }
  }

  bool is_map_;
  GrowingBuffer offsets_;
  std::vector<Child> children_;
};

}  // namespace

std::unique_ptr<ColumnBuilder> make_nested_builder(const Reading& reading) {
  return std::make_unique<NestedBuilder>(reading);
}

}  // namespace cleave
