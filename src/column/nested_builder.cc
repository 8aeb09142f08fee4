// The builder of arrays and maps, whose items have delimiters of their own.
#include <arrow/array/data.h>

#include <algorithm>
#include <numeric>

#include "column/container_builder.h"
#include "core/strings.h"
#include "types/types.h"

namespace cleave {
namespace {

/// One list of items, or for a map two: keys and values.
class NestedBuilder final : public ContainerBuilder {
 public:
  explicit NestedBuilder(const Reading& reading)
      : ContainerBuilder(reading), is_map_(reading.type->id() == arrow::Type::MAP) {
    for (const auto& field : parts_of(*reading.type)) {
      Reading item = reading;
      item.type = field->type();
      children_.push_back({parts.emplace_back(make_builder(item)).get()});
    }
  }

 private:
  struct Child {
    ColumnBuilder* builder;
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
          is_key && parts_of(*reading_.type)[0]->type()->id() == arrow::Type::STRING;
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

std::unique_ptr<ColumnBuilder> make_nested_builder(const Reading& reading) {
  return std::make_unique<NestedBuilder>(reading);
}

}  // namespace cleave
