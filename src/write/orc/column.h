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

/// Encodes one column of one stripe. Its rows come in groups, for each of which the row index has
/// statistics and the places where the streams go on.
class Column {
 public:
  /// `node` and `context` must outlast the column.
  Column(const Node& node, GroupContext& context);
  virtual ~Column() = default;

  /// Also hands the rows' nested values to the columns below.
  virtual void append(Rows rows) = 0;

  /// The struct above has a null in this group. A filter takes that for a null of this column.
  void inherit_null() { in_group_.has_null = true; }

  /// Parents come before their children.
  void end_group();

  /// The streams of data, after the last group has ended. They still have to be closed.
  [[nodiscard]] std::span<Stream> finish();

  /// These three require `finish`.
  [[nodiscard]] Message row_index() const;
  [[nodiscard]] Message encoding() const;
  [[nodiscard]] const Statistics& statistics() const { return in_stripe_; }

 protected:
  /// Encodes the rows that have been gathered.
  void write_page();

  /// Encodes and forgets the gathered values, and adds them to `in_group_`.
  virtual void write_values() {}
  virtual void mark_values();
  virtual void finish_values() {}

  Stream& add_stream(Stream::Kind kind, Stream::Content content);

  /// Notes whether old readers would misread one of these dates or timestamps, once they are in
  /// `in_group_`. `finish` then refuses, since until then the rows may be a wrong guess.
  void check_calendar(std::span<const std::int64_t> values);

  const Node& node_;
  GroupContext& context_;
  Presence presence_;
  Statistics in_group_;
  std::vector<Stream> streams_;  // In the order of their positions in the row index.
  std::optional<std::size_t> dictionary_size_;

 private:
  std::vector<Message> of_groups_;
  Statistics in_stripe_;
  bool has_own_null_ = false;
  std::string_view misread_;  // What `check_calendar` found.
};

/// A column for each node, linked as the nodes are.
std::vector<std::unique_ptr<Column>> make_columns(std::span<const Node> nodes,
                                                  GroupContext& context);

std::unique_ptr<Column> make_text_column(const Node& node, GroupContext& context);

/// A column whose values hold no others.
template <typename Values>
class FlatColumn : public Column {
 public:
  using Column::Column;

  void append(Rows rows) final {
    while (rows.count > 0) {
      const std::size_t taken = values_.gather(rows, context_.page_bytes);
      presence_.append({rows.array, rows.first, taken});
      rows.first += taken;
      rows.count -= taken;
      if (values_.bytes() >= context_.page_bytes) write_page();
    }
  }

 protected:
  Values values_;
};

}  // namespace cleave::columnar::orc_format
