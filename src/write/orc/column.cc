#include "write/orc/column.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_run_reader.h>
#include <fmt/format.h>

#include <algorithm>
#include <type_traits>

#include "core/strings.h"
#include "write/columnar/time_units.h"
#include "write/old_readers.h"

namespace cleave::columnar::orc_format {

Column::Column(const Node& node, GroupContext& context) : node_(node), context_(context) {
  streams_.reserve(3);
  add_stream(Stream::kPresent, Stream::Content::kBits);
}

Stream& Column::add_stream(Stream::Kind kind, Stream::Content content) {
  return streams_.emplace_back(kind, content, context_);
}

void Column::write_page() {
  if (validity_.rows() == 0) return;
  streams_[0].put_bits(validity_);
  group_statistics_.values += validity_.rows() - validity_.nulls();
  if (validity_.nulls() > 0) group_statistics_.has_null = has_own_null_ = true;
  write_values();
  validity_.clear();
}

void Column::record_positions() {
  for (Stream& stream : std::span(streams_).subspan(1)) stream.record_position();
}

void Column::end_group() {
  write_page();
  streams_[0].record_position();
  record_positions();
  group_messages_.push_back(group_statistics_.message(node_));
  stripe_statistics_.add(std::exchange(group_statistics_, {}));
}

void Column::check_calendar(std::span<const std::int64_t> values) {
  const auto range = group_statistics_.integers.range();
  if (!context_.is_for_old_readers || !range || range->least >= 0) return;
  constexpr Int128 kFifthOfOctober1582 = -141'437;  // In days from 1970.
  constexpr int kDaysLeftOut = 10;
  const bool is_date = node_.kind == TypeKind::kDate;
  const std::int64_t second = is_date ? 0 : ticks_in_second<arrow::TimestampType>(*node_.type);
  const std::int64_t day = is_date ? 1 : kSecondsPerDay * second;
  const auto has_one_in = [&](Int128 begin, Int128 end) {
    return std::ranges::any_of(values, [&](Int128 value) { return begin <= value && value < end; });
  };
  if (has_one_in(kFifthOfOctober1582 * day, (kFifthOfOctober1582 + kDaysLeftOut) * day)) {
    misread_ = "a day from 5 to 14 October 1582, which Spark moves by ten days";
  }
  if (second > 1 && has_one_in(second / 1000 - second, 0)) {
    misread_ = "a time within the last second of 1969, at which they stop";
  }
}

std::span<Stream> Column::finish() {
  if (!misread_.empty()) {
    refuse_for_old_readers(
        ErrorKind::kData,
        fmt::format("in ORC, column '{}' has {}. Make it null, or keep the column as text",
                    visible(node_.column), misread_));
  }
  finish_values();
  if (!has_own_null_) streams_.erase(streams_.begin());
  return streams_;
}

Message Column::row_index() const {
  enum : std::uint8_t { kPositions = 1, kStatistics };
  Message index;
  std::vector<std::uint64_t> positions;
  for (std::size_t group = 0; group < group_messages_.size(); ++group) {
    positions.clear();
    for (const Stream& stream : streams_) {
      if (dictionary_size_ && stream.kind() > Stream::kData) break;  // A dictionary is read whole.
      stream.add_position(group, positions);
    }
    index.message(
        1, Message().numbers(kPositions, positions).message(kStatistics, group_messages_[group]));
  }
  return index;
}

Message Column::encoding() const {
  enum : std::uint8_t { kKind = 1, kDictionarySize };
  enum : std::uint8_t { kWithoutIntegers = 0, kDirectV2 = 2, kDictionaryV2 };
  using enum TypeKind;
  if (dictionary_size_) {
    return Message().number(kKind, kDictionaryV2).number(kDictionarySize, *dictionary_size_);
  }
  const TypeKind kind = node_.kind;
  const bool has_integers =
      kind != kBoolean && kind != kByte && kind != kFloat && kind != kDouble && kind != kStruct;
  return Message().number(kKind, has_integers ? kDirectV2 : kWithoutIntegers);
}

namespace {

using Content = Stream::Content;

class BooleanColumn final : public FlatColumn<Numbers<bool>> {
 public:
  using FlatColumn::FlatColumn;

 private:
  void write_values() override {
    group_statistics_.total += std::ranges::count(values_, true);
    data_.put_bits(values_);
    values_.clear();
  }

  Stream& data_ = add_stream(Stream::kData, Content::kBits);
};

template <typename T>
class NumberColumn final : public FlatColumn<Numbers<T>> {
 public:
  using FlatColumn<Numbers<T>>::FlatColumn;

 private:
  void write_values() override {
    Numbers<T>& values = this->values_;
    Statistics& statistics = this->group_statistics_;
    if constexpr (std::is_floating_point_v<T>) {
      std::get<Bounds<Numbers<T>>&>(std::tie(statistics.floats, statistics.doubles)).add(values);
      data_.put(values.view());
    } else {
      Buffer<std::int64_t> wide;
      std::ranges::copy(values, wide.extend(values.size()));
      statistics.integers.add(wide);
      if (this->node_.kind == TypeKind::kDate) this->check_calendar(wide);
      if constexpr (sizeof(T) == 1) {
        data_.put_byte_runs(values.view());
      } else {
        data_.put_integers(wide, Sign::kSigned);
      }
    }
    values.clear();
  }

  Stream& data_ = this->add_stream(Stream::kData,
                                   std::is_floating_point_v<T> ? Content::kBytes : Content::kRuns);
};

class DecimalColumn final : public FlatColumn<Numbers<Int128>> {
 public:
  using FlatColumn::FlatColumn;

 private:
  void write_values() override {
    constexpr std::size_t kLongestVarint = 19;
    group_statistics_.decimals.add(values_);
    Bytes varints;
    char* out = varints.room(values_.size() * kLongestVarint);
    for (const Int128 value : values_) {
      out =
          write_varint(out, static_cast<UInt128>(value) << 1 ^ static_cast<UInt128>(value >> 127));
    }
    varints.end_at(out);
    units_.put(varints.view());

    Buffer<std::int64_t> scales;
    std::fill_n(scales.extend(values_.size()), values_.size(),
                static_cast<const arrow::DecimalType&>(*node_.type).scale());
    scales_.put_integers(scales, Sign::kSigned);
    values_.clear();
  }

  Stream& units_ = add_stream(Stream::kData, Content::kBytes);
  Stream& scales_ = add_stream(Stream::kSecondary, Content::kRuns);
};

class TimestampColumn final : public FlatColumn<Numbers<std::int64_t>> {
 public:
  using FlatColumn::FlatColumn;

 private:
  static constexpr std::uint64_t kStartOf2015 = 1'420'070'400;

  // ORC drops trailing zeros from nanoseconds. The low three bits hold their number, minus one.
  static std::int64_t encode_nanos(std::int64_t nanos) {
    if (nanos == 0 || nanos % 100 != 0) return nanos * 8;
    int zeros = 1;
    for (nanos /= 100; nanos % 10 == 0 && zeros < 7; nanos /= 10) ++zeros;
    return nanos * 8 + zeros;
  }

  // Splits times into seconds and nanoseconds. Readers subtract a second from a time before 1970
  // with a fraction of a millisecond or more, so it is stored a second later. That would move the
  // last second of 1969 into 1970, so such a time gets a negative fraction instead.
  template <std::int64_t kPerSecond>
  void split(std::int64_t* fractions) {
    for (std::int64_t& value : values_) {
      std::int64_t seconds = value / kPerSecond;
      std::int64_t nanos = value % kPerSecond * (kNanosecondsPerSecond / kPerSecond);
      if (nanos < 0) {
        const bool is_within_a_millisecond = nanos + kNanosecondsPerSecond < 1'000'000;
        if (is_within_a_millisecond) --seconds;
        if (seconds < 0) nanos += kNanosecondsPerSecond;
      }
      value = static_cast<std::int64_t>(seconds - kStartOf2015);
      *fractions++ = encode_nanos(nanos);
    }
  }

  void write_values() override {
    group_statistics_.integers.add(values_);
    check_calendar(values_);
    Buffer<std::int64_t> fractions;
    fractions.extend(values_.size());
    with_ticks<arrow::TimestampType>(
        *node_.type, [&](auto ticks) { split<decltype(ticks)::value>(fractions.data()); });
    seconds_.put_integers(values_, Sign::kSigned);
    fractions_.put_integers(fractions, Sign::kUnsigned);
    values_.clear();
  }

  Stream& seconds_ = add_stream(Stream::kData, Content::kRuns);
  Stream& fractions_ = add_stream(Stream::kSecondary, Content::kRuns);
};

/// A struct, a list or a map. The columns below get no rows for one that is null.
class NestedColumn final : public Column {
 public:
  NestedColumn(const Node& node, GroupContext& context, std::vector<Column*> children)
      : Column(node, context), children_(std::move(children)) {
    if (node.kind != TypeKind::kStruct) add_stream(Stream::kLength, Content::kRuns);
  }

  void append(Rows rows) override {
    validity_.append(rows);
    arrow::internal::VisitSetBitRunsVoid(rows.validity(), static_cast<std::int64_t>(rows.offset()),
                                         static_cast<std::int64_t>(rows.count),
                                         [&](std::size_t first, std::size_t count) {
                                           append_present({rows.array, rows.first + first, count});
                                         });
  }

 private:
  void append_present(Rows rows) {
    if (node_.kind == TypeKind::kStruct) return append_fields(rows);
    const std::int32_t* const offsets = rows.array.GetValues<std::int32_t>(1) + rows.first;
    for (std::size_t at = 0; at < rows.count; ++at) lengths_.push(offsets[at + 1] - offsets[at]);
    const Rows items{*rows.array.child_data[0], static_cast<std::size_t>(offsets[0]),
                     static_cast<std::size_t>(offsets[rows.count] - offsets[0])};
    if (items.count == 0) return;
    if (node_.kind == TypeKind::kMap) return append_fields(items);
    children_[0]->append(items);
  }

  void append_fields(Rows structs) {
    for (std::size_t at = 0; at < children_.size(); ++at) {
      children_[at]->append({*structs.array.child_data[at], structs.offset(), structs.count});
    }
  }

  void write_values() override {
    if (!lengths_.empty()) streams_[1].put_integers(lengths_, Sign::kUnsigned);
    lengths_.clear();
  }

  void record_positions() override {
    Column::record_positions();
    if (node_.kind != TypeKind::kStruct || !group_statistics_.has_null) return;
    for (Column* child : children_) child->inherit_null();
  }

  std::vector<Column*> children_;
  Buffer<std::int64_t> lengths_;
};

std::unique_ptr<Column> make_column(const Node& node, GroupContext& context,
                                    std::vector<Column*> children) {
  switch (node.kind) {
    using enum TypeKind;
    case kBoolean:
      return std::make_unique<BooleanColumn>(node, context);
    case kByte:
      return std::make_unique<NumberColumn<std::int8_t>>(node, context);
    case kShort:
      return std::make_unique<NumberColumn<std::int16_t>>(node, context);
    case kInt:
    case kDate:
      return std::make_unique<NumberColumn<std::int32_t>>(node, context);
    case kLong:
      return std::make_unique<NumberColumn<std::int64_t>>(node, context);
    case kFloat:
      return std::make_unique<NumberColumn<float>>(node, context);
    case kDouble:
      return std::make_unique<NumberColumn<double>>(node, context);
    case kDecimal:
      return std::make_unique<DecimalColumn>(node, context);
    case kTimestamp:
    case kInstant:
      return std::make_unique<TimestampColumn>(node, context);
    case kString:
    case kBinary:
      return make_text_column(node, context);
    default:
      return std::make_unique<NestedColumn>(node, context, std::move(children));
  }
}

}  // namespace

std::vector<std::unique_ptr<Column>> make_columns(std::span<const Node> nodes,
                                                  GroupContext& context) {
  std::vector<std::unique_ptr<Column>> columns(nodes.size());
  for (std::size_t id = nodes.size(); id-- > 0;) {
    std::vector<Column*> children;
    children.reserve(nodes[id].children.size());
    for (const std::uint64_t child : nodes[id].children) children.push_back(columns[child].get());
    columns[id] = make_column(nodes[id], context, std::move(children));
  }
  return columns;
}

}  // namespace cleave::columnar::orc_format
