#include "write/columnar/values.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/binary_view_util.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <bit>
#include <type_traits>

#include "core/error.h"

namespace cleave::columnar {
namespace {

constexpr std::size_t kLongestText = (std::size_t{1} << 31) - (64 << 20);
constexpr std::size_t kFewestRowsAtOnce = 64;

/// Calls `visit(row)` for each of `rows` that has a value, counting from zero.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_present(Rows rows, Visit visit) {
  const std::uint8_t* const validity = rows.validity();
  if (validity == nullptr) {
    for (std::size_t row = 0; row < rows.count; ++row) visit(row);
    return;
  }
  constexpr std::size_t kStep = 56;  // What one word holds at any bit offset.
  const std::size_t offset = rows.offset();
  const std::size_t end_byte = (offset + rows.count + 7) / 8;
  for (std::size_t row = 0; row < rows.count; row += kStep) {
    const std::size_t byte = (offset + row) / 8;
    std::uint64_t word = 0;
    if (byte + sizeof word <= end_byte) {
      word = load<std::uint64_t>(validity + byte);
    } else {
      std::memcpy(&word, validity + byte, end_byte - byte);
    }
    word >>= (offset + row) % 8;
    word &= (std::uint64_t{1} << std::min(kStep, rows.count - row)) - 1;
    for (; word != 0; word &= word - 1) visit(row + std::countr_zero(word));
  }
}

template <typename T>
const T* buffer_of(const arrow::ArrayData& array, int index) {
  return array.GetValues<T>(index, 0);
}

void require_storable(std::size_t text_bytes) {
  if (text_bytes <= kLongestText) return;
  throw Error(ErrorKind::kData,
              "a value of about 2 GB or more does not fit in Parquet or ORC; split it first");
}

}  // namespace

const std::uint8_t* Rows::validity() const {
  return array.GetNullCount() == 0 ? nullptr : buffer_of<std::uint8_t>(array, 0);
}

std::size_t Rows::offset() const { return array.offset + first; }

void Validity::append(Rows rows) {
  const std::uint8_t* const validity = rows.validity();
  const auto offset = static_cast<std::int64_t>(rows.offset());
  const auto count = static_cast<std::int64_t>(rows.count);
  const auto before = static_cast<std::int64_t>(std::exchange(rows_, rows_ + rows.count));
  if (validity != nullptr) nulls_ += count - arrow::internal::CountSetBits(validity, offset, count);
  if (nulls_ == 0) return;

  const bool is_first_null = bits_.empty();
  const std::size_t added = (rows_ + 7) / 8 - bits_.size();
  std::memset(bits_.extend(added), 0, added);
  if (is_first_null) arrow::bit_util::SetBitsTo(bits_.data(), 0, before, true);
  if (validity == nullptr) {
    arrow::bit_util::SetBitsTo(bits_.data(), before, count, true);
  } else {
    arrow::internal::CopyBitmap(validity, offset, count, bits_.data(), before);
  }
}

void Validity::clear() {
  bits_.clear();
  rows_ = nulls_ = 0;
}

template <typename T>
std::size_t Numbers<T>::gather(Rows rows, std::size_t enough) {
  const std::size_t wanted = (enough - std::min(enough, bytes())) / sizeof(T);
  rows.count = std::min(rows.count, std::max(wanted, kFewestRowsAtOnce));
  const auto* const values = buffer_of<std::uint8_t>(rows.array, 1);
  const std::size_t offset = rows.offset();
  T* out = this->room(rows.count);
  if constexpr (std::is_same_v<T, bool>) {
    for_each_present(
        rows, [&](std::size_t row) { *out++ = arrow::bit_util::GetBit(values, offset + row); });
  } else if (rows.validity() != nullptr) {
    for_each_present(
        rows, [&](std::size_t row) { *out++ = load<T>(values + (offset + row) * sizeof(T)); });
  } else {
    std::memcpy(out, values + offset * sizeof(T), rows.count * sizeof(T));
    out += rows.count;
  }
  this->end_at(out);
  return rows.count;
}

template class Numbers<bool>;
template class Numbers<std::int8_t>;
template class Numbers<std::int16_t>;
template class Numbers<std::int32_t>;
template class Numbers<std::int64_t>;
template class Numbers<float>;
template class Numbers<double>;
template class Numbers<Int128>;

template <typename TextAt>
std::size_t Texts::gather_each(Rows rows, std::size_t enough, TextAt text_at) {
  const std::uint8_t* const validity = rows.validity();
  const std::size_t offset = rows.offset();
  std::size_t row = 0;
  while (row < rows.count && (row == 0 || bytes() < enough)) {
    const std::size_t at = offset + row++;
    if (validity != nullptr && !arrow::bit_util::GetBit(validity, at)) continue;
    const std::string_view text = text_at(at);
    require_storable(text.size());
    push(text);
  }
  return row;
}

template <typename Offset>
std::size_t Texts::gather_contiguous(Rows rows, std::size_t enough) {
  const Offset* const all_offsets = buffer_of<Offset>(rows.array, 1);
  const Offset* const offsets = all_offsets + rows.offset();
  const char* const text = buffer_of<char>(rows.array, 2);
  const std::size_t wanted = enough - std::min(enough, bytes());
  const auto falls_short = [&](const Offset& end) {
    return end - offsets[0] + sizeof(int) * (&end - offsets) < wanted;
  };
  rows.count = std::partition_point(offsets + 1, offsets + rows.count, falls_short) - offsets;
  const auto span = static_cast<std::size_t>(offsets[rows.count] - offsets[0]);
  require_storable(span);

  std::int32_t* length = lengths_.room(rows.count);
  std::uint32_t total = 0;
  for_each_present(rows, [&](std::size_t row) {
    const auto size = static_cast<std::int32_t>(offsets[row + 1] - offsets[row]);
    *length++ = size;
    total += size;
  });
  if (total != span) {  // Arrow allows a null to have bytes, which must be left out.
    return gather_each(rows, SIZE_MAX, [&](std::size_t at) {
      return std::string_view(text + all_offsets[at], text + all_offsets[at + 1]);
    });
  }
  lengths_.end_at(length);
  content_.append({text + offsets[0], span});
  return rows.count;
}

std::size_t Texts::gather(Rows rows, std::size_t enough) {
  const arrow::ArrayData& array = rows.array;
  content_.room(0);  // Its slack is read even if every value is empty.
  switch (array.type->id()) {
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return gather_contiguous<std::int32_t>(rows, enough);
    case arrow::Type::LARGE_STRING:
    case arrow::Type::LARGE_BINARY:
      return gather_contiguous<std::int64_t>(rows, enough);
    default: {
      const auto* const views = buffer_of<arrow::BinaryViewType::c_type>(array, 1);
      return gather_each(rows, enough, [&](std::size_t at) {
        return arrow::util::FromBinaryView(views[at], array.buffers.data() + 2);
      });
    }
  }
}

void Texts::truncate(std::size_t size) {
  std::size_t dropped = 0;
  for (std::size_t at = size; at < lengths_.size(); ++at) dropped += lengths_[at];
  lengths_.truncate(size);
  content_.truncate(content_.size() - dropped);
}

bool is_text(const arrow::DataType& type) {
  return arrow::is_base_binary_like(type.id()) || arrow::is_binary_view_like(type.id());
}

}  // namespace cleave::columnar
