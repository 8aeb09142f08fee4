// The findings for a person. Log text in them is made visible, and stays text.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "incidents/cause_summary.h"

namespace cleave::incidents {

/// Both show `top` rows of each ranking.
std::string terminal_view(const Overview& overview, const Digest& digest, std::size_t top);
std::string html_view(const Overview& overview, const Digest& digest, std::size_t top);

/// "2024-03-15 14:20:00 to 14:29:58 UTC", or empty.
std::string period_text(const Overview& overview);

/// "1,250 ms"
std::string duration_text(const Durations& durations, std::size_t percentile);

/// What a reader should know to trust the counts.
std::vector<std::string> caveats(const Overview& overview);

}  // namespace cleave::incidents
