#pragma once

#include <span>
#include <string>

#include "formats/delimited/sniff/tail.h"
#include "formats/report.h"
#include "formats/sample.h"

namespace cleave::sniffing {

enum class Fault : std::uint8_t { kNone, kBrokenQuote, kSurplus, kShort };

Fault fault_of(const Row& row, const Layout& layout);

/// Adds to `report` the options that would read `records`, and the reasons for them.
void advise(std::span<const Row> records, const Tail& footer, const Options& options,
            SniffReport& report);

}  // namespace cleave::sniffing
