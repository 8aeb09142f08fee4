// ORC needs a sorted dictionary, and uses it for a whole stripe or not at all. So the indices are
// kept until the stripe ends, and are turned back into text if the dictionary is abandoned.
#include <algorithm>
#include <numeric>
#include <string_view>
#include <vector>

#include "write/columnar/dictionary.h"
#include "write/orc/column.h"

namespace cleave::columnar::orc_format {
namespace {

class TextColumn final : public FlatColumn<Texts> {
 public:
  TextColumn(const Node& node, GroupContext& context) : FlatColumn(node, context) {
    if (node.kind == TypeKind::kString) dictionary_.emplace();
  }

 private:
  void write_values() override {
    if (values_.empty()) return;
    group_statistics_.texts.add(values_);
    group_statistics_.total += values_.content().size();
    if (dictionary_) {
      const auto count = static_cast<double>(values_.size());
      const double cost = kUsualCompressedShare * static_cast<double>(values_.bytes()) / count;
      const double per_row = (static_cast<double>(indices_.size()) + count) /
                             static_cast<double>(context_.estimate.rows());
      const double expected = per_row * context_.estimate.expected();
      if (!dictionary_->encode(values_, {cost, cost, expected}, indices_)) drop_dictionary();
    }
    if (!dictionary_) put_texts(values_, data_);
    values_.clear();
  }

  void record_positions() override {
    if (dictionary_) return group_ends_.push_back(indices_.size());
    Column::record_positions();
  }

  void finish_values() override {
    if (dictionary_ && indices_.empty()) drop_dictionary();
    if (!dictionary_) return;
    const std::vector<std::string_view> entries = entry_views();
    std::vector<std::uint32_t> order(entries.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::uint32_t index) { return entries[index]; });
    std::vector<std::uint32_t> ranks(entries.size());
    Texts sorted;
    for (const std::uint32_t index : order) {
      ranks[index] = sorted.size();
      sorted.push(entries[index]);
    }

    data_ = Stream(Stream::kData, Stream::Content::kRuns, context_);
    std::size_t first = 0;
    for (const std::size_t end : group_ends_) {
      Buffer<std::int64_t> group;
      std::transform(indices_.begin() + first, indices_.begin() + end, group.extend(end - first),
                     [&](std::uint32_t index) { return ranks[index]; });
      data_.put_integers(group, Sign::kUnsigned);
      data_.record_position();
      first = end;
    }
    Stream text(Stream::kDictionaryData, Stream::Content::kBytes, context_);
    put_texts(sorted, text);
    streams_.push_back(std::move(text));
    dictionary_size_ = entries.size();
  }

  void put_texts(const Texts& texts, Stream& content) {
    Buffer<std::int64_t> lengths;
    std::ranges::copy(texts.lengths(), lengths.extend(texts.size()));
    lengths_.put_integers(lengths, Sign::kUnsigned);
    content.put(texts.content().view());
  }

  [[nodiscard]] std::vector<std::string_view> entry_views() const {
    std::vector<std::string_view> views;
    const char* text = dictionary_->entries().content().data();
    for (const std::int32_t length : dictionary_->entries().lengths()) {
      views.emplace_back(std::exchange(text, text + length), length);
    }
    return views;
  }

  void drop_dictionary() {
    const std::vector<std::string_view> entries = entry_views();
    std::size_t next = 0;
    const auto replay_up_to = [&](std::size_t end) {
      for (Texts texts; next < end; texts.clear()) {
        while (next < end && texts.bytes() < context_.page_bytes)
          texts.push(entries[indices_[next++]]);
        put_texts(texts, data_);
      }
    };
    for (const std::size_t end : group_ends_) {
      replay_up_to(end);
      Column::record_positions();
    }
    replay_up_to(indices_.size());
    dictionary_.reset();
    indices_ = {};
  }

  Stream& data_ = add_stream(Stream::kData, Stream::Content::kBytes);
  Stream& lengths_ = add_stream(Stream::kLength, Stream::Content::kRuns);
  std::optional<Dictionary<Texts>> dictionary_;
  Buffer<std::uint32_t> indices_;
  std::vector<std::size_t> group_ends_;  // In `indices_`.
};

}  // namespace

std::unique_ptr<Column> make_text_column(const Node& node, GroupContext& context) {
  return std::make_unique<TextColumn>(node, context);
}

}  // namespace cleave::columnar::orc_format
