#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "formats/front_end.h"
#include "io/messages.h"

namespace cleave {

/// Makes any format's splitter find exactly one record in each message. It has the splitter take
/// many messages at once, as if they were a file, and tries again with fewer where one ran into the
/// next. One per thread.
class MessageCutter {
 public:
  /// Loads and splits about `size` bytes of messages from `offset`, and returns how many it took.
  std::size_t split(const Messages& messages, std::uint64_t offset, std::size_t size,
                    Splitter& splitter, Strip& strip);

 private:
  /// Some messages, from `first` up to `past`.
  struct Run {
    const Messages& messages;
    std::size_t first = 0;
    std::size_t past = 0;

    [[nodiscard]] std::size_t place_of(std::size_t message) const {
      return messages.start_of(message) - messages.start_of(first);
    }
  };

  void forget(Strip& strip);
  std::size_t attempt(const Run& run, Splitter& splitter, Strip& strip);
  bool join_inner_lines(const Run& run, const Strip& strip);

  std::size_t room_ = SIZE_MAX;  // How many messages to try at once. Few where many are bad.
  Outline new_keys_;             // Of the last attempt only: a failed one saw false records.
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> hidden_line_feeds_;  // Line feeds that are hidden from the splitter.
};

}  // namespace cleave
