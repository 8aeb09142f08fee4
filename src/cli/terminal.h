#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <thread>

#include "core/control.h"

namespace cleave::cli {

/// Writes data to stdout. Throws if that fails.
void print(std::string_view text);

/// Writes guesses, summaries and faults to stderr, from the start of a line.
void tell(std::string_view text);

/// In columns, if `descriptor` is a terminal.
std::optional<std::size_t> terminal_width(int descriptor);

/// While it lives, shows on stderr how far the job is, if that is a terminal and the job is slow.
class Progress {
 public:
  /// Pass the job's `output`, if any: rows that go to the same terminal leave no room for a bar.
  explicit Progress(const Control& control, std::string_view output = {});

 private:
  std::jthread thread_;
};

}  // namespace cleave::cli
