// The findings as text and as HTML. Control bytes and markup in the logs' text are escaped.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "incidents/cause_summary.h"

namespace cleave::incidents {

/// Both show `top` rows of each ranking.
std::string terminal_view(const Overview& overview, const CauseSummary& summary, std::size_t top);
std::string html_view(const Overview& overview, const CauseSummary& summary, std::size_t top);

/// "2024-03-15 14:20:00 to 14:29:58 UTC", or empty.
std::string period_text(const Overview& overview);

/// "1,250 ms"
std::string duration_text(const Durations& durations, std::size_t percentile);

/// Notes on what the counts guess at or leave out.
std::vector<std::string> caveats(const Overview& overview);

}  // namespace cleave::incidents
