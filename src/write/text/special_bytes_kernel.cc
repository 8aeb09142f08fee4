#include "write/text/special_bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "write/text/special_bytes_kernel.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cleave::text_format::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

bool find_in_vectors(std::string_view text, const ByteSet& set, std::uint8_t* bits) {
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t at = 0; at < text.size(); ++at) bits[at / 8] |= set.has(text[at]) << (at % 8);
  return true;
#else
  const hn::CappedTag<std::uint8_t, kSlackBytes> tag;
  const auto ascii_rows = hn::LoadDup128(tag, set.rows.data());
  const auto other_rows = hn::LoadDup128(tag, set.rows.data() + 16);
  const auto powers =
      hn::Dup128VecFromValues(tag, 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128);
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  auto found = hn::MaskFalse(tag);
  for (std::size_t at = 0; at < text.size(); at += hn::Lanes(tag)) {
    const auto vector = hn::LoadU(tag, bytes + at);
    const auto low = hn::And(vector, hn::Set(tag, 15));
    const auto row = hn::IfThenElse(hn::TestBit(vector, hn::Set(tag, 128)),
                                    hn::TableLookupBytes(other_rows, low),
                                    hn::TableLookupBytes(ascii_rows, low));
    const auto marked = hn::TestBit(row, hn::TableLookupBytes(powers, hn::ShiftRight<4>(vector)));
    hn::StoreMaskBits(tag, marked, bits + at / 8);
    found = hn::Or(found, marked);
  }
  return !hn::AllFalse(tag, found);
#endif
}

}  // namespace cleave::text_format::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cleave::text_format {

HWY_EXPORT(find_in_vectors);

bool find_special_bytes(std::string_view text, const ByteSet& set, std::uint8_t* bits) {
  return HWY_DYNAMIC_DISPATCH(find_in_vectors)(text, set, bits);
}

}  // namespace cleave::text_format
#endif
