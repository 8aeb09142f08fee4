#include "write/parquet/column_writer.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <type_traits>

#include "core/error.h"
#include "core/strings.h"
#include "write/columnar/bounds.h"
#include "write/columnar/dictionary.h"
#include "write/parquet/encodings.h"

namespace cleave::columnar::parquet_format {
namespace {

using parquet::Encoding;

constexpr std::size_t kMostPageRows = 1 << 20;
constexpr std::size_t kBytesPerPrefixByte = 5;  // A shorter shared prefix is left to the codec.

template <typename Values>
class TypedWriter final : public LeafWriter {
  using Value = typename Values::Value;
  static constexpr bool kIsText = std::is_same_v<Values, Texts>;
  static constexpr bool kIsBoolean = std::is_same_v<Value, bool>;
  static constexpr bool kIsDecimal = std::is_same_v<Value, Int128>;
  static constexpr bool kIsInteger =
      std::is_same_v<Value, std::int32_t> || std::is_same_v<Value, std::int64_t>;

 public:
  TypedWriter(const arrow::Field& field, GroupContext& context)
      : field_(field), context_(context) {}

  void append(const arrow::ArrayData& array) override {
    const auto length = static_cast<std::size_t>(array.length);
    for (std::size_t first = 0; first < length;) {
      Rows rows{array, first, std::min(length - first, kMostPageRows - validity_.rows())};
      rows.count = values_.gather(rows, context_.page_bytes);
      validity_.append(rows);
      first += rows.count;
      if (values_.bytes() >= context_.page_bytes || validity_.rows() == kMostPageRows) write_page();
    }
  }

  void append_leaf(const arrow::ArrayData& array, const Levels& levels) override {
    for (const auto [first, count] : levels.ranges) values_.gather({array, first, count}, SIZE_MAX);
    nested_.records += levels.records;
    nested_.most_definition = levels.most_definition;
    nested_.most_repetition = levels.most_repetition;
    for (const auto kind : {&Levels::definitions, &Levels::repetitions}) {
      (nested_.*kind).insert((nested_.*kind).end(), (levels.*kind).begin(), (levels.*kind).end());
    }
    if (values_.bytes() >= context_.page_bytes || page_entries() >= context_.page_bytes / 4)
      write_page();
  }

  void finish(std::vector<Chunk>& chunks) override {
    if (page_entries() > 0) write_page();
    if constexpr (!kIsBoolean) write_dictionary();
    write_statistics();
    chunks.push_back(std::move(chunk_));
  }

 private:
  [[nodiscard]] std::size_t page_entries() const {
    return validity_.rows() + nested_.definitions.size();
  }

  void write_page() {
    nulls_ += page_entries() - values_.size();
    if (validity_.nulls() > 0 && !field_.nullable()) refuse_nulls_in(field_);
    PageBody body;
    body.head.room(values_.bytes() + validity_.bits().size() + kSlackBytes);
    if (nested_.records > 0) {
      put_levels(body.head, nested_.repetitions, nested_.most_repetition);
      put_levels(body.head, nested_.definitions, nested_.most_definition);
    } else if (field_.nullable()) {
      put_levels(body.head, validity_);
    }
    if (!write_indexed_page(body)) write_direct_page(body);
    values_.clear();
    validity_.clear();
    nested_.records = 0;
    nested_.definitions.clear();
    nested_.repetitions.clear();
  }

  // The expected number of pages in the column, if all are like the current one.
  [[nodiscard]] double expected_pages() const {
    return context_.estimate.expected() / static_cast<double>(validity_.rows() + nested_.records);
  }

  [[nodiscard]] DictionaryCosts dictionary_costs() const {
    const auto count = static_cast<double>(values_.size());
    const double width =
        kIsDecimal ? decimal_width() : static_cast<double>(values_.bytes()) / count;
    double without = kUsualCompressedShare * width;
    if constexpr (kIsInteger) {
      if (compact_encoding() != Encoding::PLAIN) {
        without = std::min(without, delta_bytes_per_value<Value>(values_));
      }
    }
    return {kUsualCompressedShare * width, without, count * expected_pages()};
  }

  bool write_indexed_page(PageBody& body) {
    if constexpr (kIsBoolean) {
      return false;
    } else {
      if (!is_indexing_ || (values_.empty() && dictionary_.entries().empty())) return false;
      Buffer<std::uint32_t> indices;
      is_indexing_ = values_.empty() || dictionary_.encode(values_, dictionary_costs(), indices);
      if (!is_indexing_) {
        plan_ = {};
        return false;
      }
      put_indices(body.head, indices, dictionary_.entries().size());
      const double expected_bytes = static_cast<double>(body.size()) * expected_pages();
      add_page(body, Encoding::RLE_DICTIONARY,
               plan_.next(context_.compressor, body.joined(), expected_bytes));
      return true;
    }
  }

  void write_direct_page(PageBody& body) {
    const Encoding::type was_compact = compact_encoding();
    bounds_.add(values_);
    if (compact_encoding() != was_compact) plan_ = {};
    if (values_.empty()) return add_page(body, Encoding::PLAIN, Effort::kFull);
    const double expected_bytes = static_cast<double>(values_.bytes()) * expected_pages();
    const std::size_t sample = plan_.wanted_sample(values_.bytes(), expected_bytes);
    if (sample > 0) learn(body.head.view(), sample);
    put_values(body, values_, values_.size(), encoding_);
    add_page(body, encoding_, plan_.next(body.size()));
  }

  [[nodiscard]] Encoding::type compact_encoding() const {
    if (context_.is_for_old_readers) return Encoding::PLAIN;
    if constexpr (kIsText) {
      const bool has_long_prefix =
          values_.content().size() < kBytesPerPrefixByte * bounds_.shared_prefix() * values_.size();
      return has_long_prefix ? Encoding::DELTA_BYTE_ARRAY : Encoding::DELTA_LENGTH_BYTE_ARRAY;
    }
    return kIsInteger ? Encoding::DELTA_BINARY_PACKED : Encoding::PLAIN;
  }

  // Picks the encoding by a trial on the page's first `sample` bytes and as much of `levels`.
  void learn(std::string_view levels, std::size_t sample) {
    const std::size_t count = std::max<std::size_t>(values_.size() * sample / values_.bytes(), 1);
    const auto encode = [&](Encoding::type encoding) {
      PageBody body;
      put_values(body, values_, count, encoding);
      body.joined();
      // The levels go last: noise at the start can make Snappy skip over all the rest.
      body.head.append(levels.substr(0, levels.size() * count / values_.size()));
      return std::move(body.head);
    };
    const Bytes plain = encode(Encoding::PLAIN);
    encoding_ = compact_encoding();
    if (encoding_ != Encoding::PLAIN) {
      const Bytes ours = encode(encoding_);
      if (ours.size() < plain.size() &&
          plan_.learn(context_.compressor, ours.view(), plain.view())) {
        return;
      }
    }
    encoding_ = Encoding::PLAIN;
    plan_.learn(context_.compressor, plain.view(), plain.view());
  }

  void put_values(PageBody& body, const Values& values, std::size_t count,
                  Encoding::type encoding) const {
    if constexpr (kIsText) {
      const std::span lengths(values.lengths().data(), count);
      if (encoding == Encoding::PLAIN)
        return put_plain(body.head, lengths, values.content().data());
      if (encoding == Encoding::DELTA_BYTE_ARRAY) {
        return put_after_prefix(body.head, lengths, values.content().data(),
                                static_cast<std::int32_t>(bounds_.shared_prefix()));
      }
      put_deltas(body.head, lengths);
      body.tail = values.content().view();
      if (count < values.size()) {
        body.tail = body.tail.substr(0, std::reduce(lengths.begin(), lengths.end()));
      }
    } else if constexpr (kIsBoolean) {
      put_plain(body.head, {values.data(), count});
    } else if constexpr (kIsDecimal) {
      put_plain(body.head, {values.data(), count}, decimal_width());
    } else if (encoding == Encoding::PLAIN) {
      body.tail = values.view().substr(0, count * sizeof(Value));
    } else if constexpr (kIsInteger) {
      put_deltas<Value>(body.head, {values.data(), count});
    }
  }

  void add_page(PageBody& body, Encoding::type encoding, Effort effort) {
    chunk_.add_data_page(body, page_entries(), encoding, context_.compressor, effort);
  }

  void write_dictionary() {
    const Values& entries = dictionary_.entries();
    if (entries.empty()) return;
    bounds_.add(entries);
    PageBody body;
    put_values(body, entries, entries.size(), Encoding::PLAIN);
    const Effort effort = CompressionPlan().next(context_.compressor, body.joined(),
                                                 static_cast<double>(body.size()));
    chunk_.set_dictionary_page(body, entries.size(), context_.compressor, effort);
  }

  void write_statistics() {
    parquet::EncodedStatistics& statistics = chunk_.statistics;
    statistics.set_null_count(static_cast<std::int64_t>(nulls_));
    if constexpr (kIsText) {
      const arrow::Type::type id = field_.type()->id();
      const bool utf8 = arrow::is_string(id) || id == arrow::Type::STRING_VIEW;
      const std::optional<TextBound> lower = bounds_.lower(utf8);
      const std::optional<TextBound> upper = bounds_.upper(utf8);
      if (!lower || !upper) return;
      statistics.set_min(lower->text).is_min_value_exact = lower->exact;
      statistics.set_max(upper->text).is_max_value_exact = upper->exact;
    } else if (const auto range = bounds_.range()) {
      statistics.set_is_signed(!kIsDecimal);  // Old readers compare a decimal's bytes wrongly.
      statistics.set_min(plain_form(range->least)).is_min_value_exact = true;
      statistics.set_max(plain_form(range->most)).is_max_value_exact = true;
    }
  }

  [[nodiscard]] std::string plain_form(Value value) const {
    if constexpr (kIsDecimal) {
      Bytes bytes;
      put_plain(bytes, {&value, 1}, decimal_width());
      return std::string(bytes.view());
    }
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }

  [[nodiscard]] int decimal_width() const {
    const auto& type = static_cast<const arrow::DecimalType&>(*field_.type());
    return arrow::DecimalType::DecimalSize(type.precision());
  }

  const arrow::Field& field_;
  GroupContext& context_;
  Validity validity_;  // The page's nulls if the column is flat. Otherwise `nested_` has them.
  Levels nested_;
  Values values_;
  Dictionary<Values> dictionary_;
  bool is_indexing_ = true;
  Encoding::type encoding_ = Encoding::PLAIN;  // Of the pages that do not use the dictionary.
  CompressionPlan plan_;
  Bounds<Values> bounds_;
  std::size_t nulls_ = 0;
  Chunk chunk_;
};

using WriterFactory = std::unique_ptr<LeafWriter> (*)(const arrow::Field&, GroupContext&);

template <typename Values>
std::unique_ptr<LeafWriter> make_typed(const arrow::Field& field, GroupContext& context) {
  return std::make_unique<TypedWriter<Values>>(field, context);
}

WriterFactory factory_for(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::BOOL:
      return make_typed<Numbers<bool>>;
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return make_typed<Numbers<std::int32_t>>;
    case arrow::Type::TIMESTAMP:  // Parquet has no seconds, so those need converting.
      if (static_cast<const arrow::TimestampType&>(type).unit() == arrow::TimeUnit::SECOND) break;
      [[fallthrough]];
    case arrow::Type::INT64:
      return make_typed<Numbers<std::int64_t>>;
    case arrow::Type::FLOAT:
      return make_typed<Numbers<float>>;
    case arrow::Type::DOUBLE:
      return make_typed<Numbers<double>>;
    case arrow::Type::DECIMAL128:
      return make_typed<Numbers<Int128>>;
    default:
      break;
  }
  return is_text(type) ? make_typed<Texts> : nullptr;
}

}  // namespace

void refuse_nulls_in(const arrow::Field& field) {
  throw Error(ErrorKind::kData,
              fmt::format("column '{}' has nulls, but its schema says that it cannot; make the "
                          "field nullable",
                          visible(field.name())),
              {.column = field.name()});
}

bool has_column_writer(const arrow::DataType& type) {
  return factory_for(type) != nullptr || has_nested_writer(type);
}

std::unique_ptr<LeafWriter> make_leaf_writer(const arrow::Field& field, GroupContext& context) {
  return factory_for(*field.type())(field, context);
}

}  // namespace cleave::columnar::parquet_format
