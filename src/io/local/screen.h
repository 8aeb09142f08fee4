// Keeps messages on stderr apart from data that is shown in the same place.
#pragma once

#include <string_view>

namespace cleave {

/// Whether what is written to `descriptor` may show where stderr does: in the same terminal, pipe
/// or file, or through a pipe whose reader prints to stderr's terminal.
bool shows_beside_stderr(int descriptor);

/// Records that `bytes` were written to such a descriptor.
void note_shown(std::string_view bytes);

/// Whether those bytes stop in the middle of a line.
bool is_line_open();

}  // namespace cleave
