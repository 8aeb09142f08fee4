#pragma once

#include <cstdint>

#include "write/columnar/bounds.h"
#include "write/orc/message.h"
#include "write/orc/types.h"

namespace cleave::columnar::orc_format {

/// What a file says about one column of some rows. Only the bounds for its type are used.
struct Statistics {
  std::uint64_t values = 0;
  bool has_null = false;
  std::uint64_t total = 0;  ///< True booleans, or bytes of text.
  Bounds<Numbers<std::int64_t>> integers;
  Bounds<Numbers<float>> floats;
  Bounds<Numbers<double>> doubles;
  Bounds<Numbers<Int128>> decimals;
  Bounds<Texts> texts;

  void add(const Statistics& other);
  [[nodiscard]] bool lacks_greatest_text(const Node& node) const;
  [[nodiscard]] Message message(const Node& node) const;
};

}  // namespace cleave::columnar::orc_format
