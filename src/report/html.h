#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "table/model/run_record.h"

namespace cleave {

/// How many earlier runs the charts show at most.
inline constexpr std::size_t kTrendRuns = 60;

/// One page that needs no other file. `earlier` are the runs before this one, oldest first.
std::string html_report(const RunRecord& record, std::span<const RunRecord> earlier);

}  // namespace cleave
