#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "core/dialect.h"
#include "io/text.h"

namespace cleave {

inline constexpr std::size_t kLongestSampledLine = 4 << 10;

/// The whole lines in a range of a log, without colours, blank lines and comments.
class LogSample {
 public:
  LogSample(Text& text, std::uint64_t begin, std::uint64_t end, std::size_t size,
            const Dialect& dialect, bool starts_line = true);

  std::vector<std::string_view> lines;
  std::vector<std::uint64_t> offsets;
  bool is_whole = false;
  bool ends_line = false;

 private:
  std::string bytes_;
  std::deque<std::string> plain_;
};

}  // namespace cleave
