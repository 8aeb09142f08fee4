#pragma once

#include <memory>

#include "formats/delimited/sniff/report.h"

namespace cleave {

/// `sniff_report` for any input: JSON and logs are described by reading their first records.
SniffReport describe_input(const std::shared_ptr<Input>& input, const Options& options,
                           Control* control = nullptr);

}  // namespace cleave
