#include "contract/rows/key_set.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_dict.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <random>
#include <utility>

#include "core/error.h"
#include "core/varint.h"
#include "core/xxhash.h"

namespace cleave {
namespace {

constexpr unsigned kHashBits = 28;
constexpr unsigned kPlaceBits = 64 - kHashBits;
constexpr unsigned kBlockBits = 20;
constexpr std::size_t kBlockBytes = std::size_t{1} << kBlockBits;
constexpr std::size_t kLookAhead = 16;

// The length goes first, so that no key is a prefix of another.
void append_sized(std::string& out, std::string_view text) {
  write_varint(std::back_inserter(out), text.size());
  out += text;
}

template <typename Real>
void append_real(std::string& out, Real value) {
  value = std::isnan(value) ? Real(NAN) : value + Real(0);  // One NaN and one zero.
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void append_value(std::string& out, const arrow::Array& column, std::int64_t row) {
  switch (column.type_id()) {
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return append_sized(out, static_cast<const arrow::BinaryArray&>(column).GetView(row));
    case arrow::Type::DICTIONARY: {
      const auto& coded = static_cast<const arrow::DictionaryArray&>(column);
      return append_value(out, *coded.dictionary(), coded.GetValueIndex(row));
    }
    case arrow::Type::BOOL:
      return out.push_back(static_cast<const arrow::BooleanArray&>(column).Value(row) ? 1 : 0);
    case arrow::Type::FLOAT:
      return append_real(out, static_cast<const arrow::FloatArray&>(column).Value(row));
    case arrow::Type::DOUBLE:
      return append_real(out, static_cast<const arrow::DoubleArray&>(column).Value(row));
    default: {
      const std::int64_t width = column.type()->byte_width();
      out.append(column.data()->GetValues<char>(1, (column.offset() + row) * width), width);
    }
  }
}

std::size_t home_of(std::uint64_t slot, unsigned bits) {
  return (slot >> kPlaceBits << kPlaceBits) >> (64 - bits);
}

}  // namespace

bool Keys::can_hold(const arrow::DataType& type) {
  return arrow::is_fixed_width(type.id()) || arrow::is_binary_like(type.id());
}

Keys::Keys(const arrow::RecordBatch& rows, const std::vector<int>& columns) {
  arrow::ArrayVector arrays;
  arrow::ArrayVector with_nulls;
  for (const int column : columns) {
    arrays.push_back(rows.column(column));
    if (arrays.back()->null_count() > 0) with_nulls.push_back(arrays.back());
  }
  ends_.resize(rows.num_rows() + 1);
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    if (std::ranges::none_of(with_nulls, [&](const auto& array) { return array->IsNull(row); })) {
      for (const auto& array : arrays) append_value(bytes_, *array, row);
    }
    ends_[row + 1] = bytes_.size();
  }
  hash_all();
}

Keys::Keys(const std::string& packed) : ends_(1) {
  bytes_.reserve(packed.size());
  const char* const end = packed.data() + packed.size();
  for (const char* in = packed.data(); in < end;) {
    const std::size_t stated = take_varint(in);
    const std::size_t size = in < end ? std::min<std::size_t>(stated, end - in) : 0;
    bytes_.append(std::exchange(in, in + size), size);
    ends_.push_back(bytes_.size());
  }
  hash_all();
}

void Keys::pack(std::size_t row, std::string& out) const { append_sized(out, at(row)); }

void Keys::hash_all() {
  static const std::uint64_t seed = std::random_device()();  // Defeats crafted collisions.
  hashes_.resize(ends_.size() - 1);
  for (std::size_t row = 0; row < size(); ++row) {
    hashes_[row] = XXH3_64bits_withSeed(at(row).data(), at(row).size(), seed) >> kPlaceBits;
  }
}

std::vector<std::int32_t> KeySet::add(const Keys& keys) {
  make_room(count_ + keys.size());
  std::vector<std::int32_t> repeats;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const std::uint64_t coming = keys.hash(std::min(row + kLookAhead, keys.size() - 1));
    __builtin_prefetch(&slots_[home_of(coming << kPlaceBits, bits_)]);
    if (keys.at(row).empty()) continue;
    if (!insert(keys.at(row), keys.hash(row))) {
      repeats.push_back(static_cast<std::int32_t>(row));
    } else if (new_keys != nullptr) {
      keys.pack(row, *new_keys);
    }
  }
  return repeats;
}

bool KeySet::insert(std::string_view key, std::uint64_t hash) {
  std::size_t at = home_of(hash << kPlaceBits, bits_);
  for (; slots_[at] != 0; at = (at + 1) & (slots_.size() - 1)) {
    if (slots_[at] >> kPlaceBits != hash) continue;
    const std::uint64_t place = slots_[at] << kHashBits >> kHashBits;
    const std::string_view block = blocks_[(place >> kBlockBits) - 1];
    if (block.substr(place % kBlockBytes).starts_with(key)) return false;
  }
  slots_[at] = hash << kPlaceBits | keep(key);
  ++count_;
  return true;
}

// Blocks count from 1, so that no place is zero.
std::uint64_t KeySet::keep(std::string_view key) {
  if (blocks_.empty() || blocks_.back().size() + key.size() > kBlockBytes) {
    if ((blocks_.size() + 1) >> (kPlaceBits - kBlockBits) != 0) {
      throw Error(ErrorKind::kIo, "the distinct keys take more than 64 GiB; load less at a time");
    }
    blocks_.emplace_back().reserve(kBlockBytes);
  }
  const std::uint64_t place = blocks_.size() << kBlockBits | blocks_.back().size();
  blocks_.back() += key;
  return place;
}

void KeySet::make_room(std::size_t count) {
  unsigned bits = std::max(bits_, 10U);
  while (count > (std::size_t{3} << bits) / 4) ++bits;
  if (bits == bits_) return;
  std::vector<std::uint64_t> grown(std::size_t{1} << bits);
  for (const std::uint64_t slot : slots_) {
    if (slot == 0) continue;
    std::size_t at = home_of(slot, bits);
    while (grown[at] != 0) at = (at + 1) & (grown.size() - 1);
    grown[at] = slot;
  }
  slots_ = std::move(grown);
  bits_ = bits;
}

}  // namespace cleave
