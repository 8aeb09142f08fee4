#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "write/orc/statistics.h"
#include "write/orc/stream.h"
#include "write/orc/types.h"

namespace cleave::columnar::orc_format {

/// Encodes one column of one stripe. Rows come in groups, and for each group the row index holds
/// statistics and a position in each stream.
class Column {
 public:
  /// `node` and `context` must outlast the column.
  Column(const Node& node, GroupContext& context);
  virtual ~Column() = default;

  /// Also hands the rows' nested values to the columns below.
  virtual void append(Rows rows) = 0;

  /// Notes that the parent struct has a null in this group, which filters treat as a null here.
  void inherit_null() { group_statistics_.has_null = true; }

  /// Must be called on a parent before its children.
  void end_group();

  /// The streams of data, after the last group has ended. They still have to be closed.
  [[nodiscard]] std::span<Stream> finish();

  /// These three require `finish`.
  [[nodiscard]] Message row_index() const;
  [[nodiscard]] Message encoding() const;
  [[nodiscard]] const Statistics& statistics() const { return stripe_statistics_; }

 protected:
  /// Encodes the rows that have been gathered.
  void write_page();

  /// Encodes and forgets the gathered values, and adds them to `group_statistics_`.
  virtual void write_values() {}
  virtual void record_positions();
  virtual void finish_values() {}

  Stream& add_stream(Stream::Kind kind, Stream::Content content);

  /// Notes whether old readers would misread any of these dates or timestamps. Call it after adding
  /// them to the statistics. The error waits for `finish`, since the part may yet be discarded.
  void check_calendar(std::span<const std::int64_t> values);

  const Node& node_;
  GroupContext& context_;
  Validity validity_;
  Statistics group_statistics_;
  std::vector<Stream> streams_;  // In the order of their positions in the row index.
  std::optional<std::size_t> dictionary_size_;

 private:
  std::vector<Message> group_messages_;
  Statistics stripe_statistics_;
  bool has_own_null_ = false;
  std::string_view misread_;  // What `check_calendar` found.
};

/// A column for each node, linked as the nodes are.
std::vector<std::unique_ptr<Column>> make_columns(std::span<const Node> nodes,
                                                  GroupContext& context);

std::unique_ptr<Column> make_text_column(const Node& node, GroupContext& context);

/// A column that is not nested.
template <typename Values>
class FlatColumn : public Column {
 public:
  using Column::Column;

  void append(Rows rows) final {
    while (rows.count > 0) {
      const std::size_t taken = values_.gather(rows, context_.page_bytes);
      validity_.append({rows.array, rows.first, taken});
      rows.first += taken;
      rows.count -= taken;
      if (values_.bytes() >= context_.page_bytes) write_page();
    }
  }

 protected:
  Values values_;
};

}  // namespace cleave::columnar::orc_format
