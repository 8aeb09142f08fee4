#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "scan/cells.h"

namespace cleave {

/// The values of a nested field in one strip. Each has a slot: its row, or within arrays its number
/// among the items.
struct FieldTree {
  /// As in `Cells`. That of a struct, array or map is all its text.
  struct Span {
    std::uint32_t begin = 0;
    std::uint32_t size = 0;
  };

  std::vector<Span> cells;  ///< Slots past its end are null.
  /// For each array or map that is not null, the slot after its last item.
  std::vector<std::uint32_t> item_ends;
  std::vector<const FieldTree*> parts;  ///< As in the column's `ColumnSpec`.

  /// Sets each of `out` to the slot that `slot_of` gives for it.
  template <typename SlotOf>
  void fetch(Cells& out, SlotOf slot_of) const {
    std::uint32_t* begins = out.begins.data();
    std::uint32_t* sizes = out.sizes.data();
    std::size_t held = out.count;
    for (; held > 0 && slot_of(held - 1) >= cells.size(); --held)
      begins[held - 1] = sizes[held - 1] = 0;
    const Span* spans = cells.data();
    for (std::size_t at = 0; at < held; ++at) {
      begins[at] = spans[slot_of(at)].begin;
      sizes[at] = spans[slot_of(at)].size;
    }
  }
};

}  // namespace cleave
