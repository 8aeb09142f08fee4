#pragma once

#include <span>
#include <string>

#include "formats/delimited/sniff/report.h"
#include "formats/delimited/sniff/tail.h"
#include "formats/sample.h"

namespace cleave::sniffing {

enum class Fault : std::uint8_t { kNone, kBrokenQuote, kSurplus, kShort };

Fault fault_of(const Row& row, const Layout& layout);

/// Adds to `report` the options that would read `records`, and the reasons for them.
void advise(std::span<const Row> records, const Tail& footer, const Options& options,
            SniffReport& report);

/// The `cleave convert` line with the caller's options and the report's suggestions.
std::string convert_command_for(const SniffReport& report, Options options);

}  // namespace cleave::sniffing
