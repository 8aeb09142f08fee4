#pragma once

#include "core/control.h"

namespace cleave::cli {

/// Makes Ctrl-C, SIGTERM, a hang-up and a closed pipe cancel the returned control, so that
/// destructors can clean up. If that takes over a second, another such signal kills.
Control& cancel_on_signals();

/// If one of those signals came, ends the process by it, which tells a shell to stop its script.
void die_if_signalled();

}  // namespace cleave::cli
