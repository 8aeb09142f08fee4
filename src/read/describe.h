#pragma once

#include <memory>
#include "formats/report.h"

namespace cleave {

/// What `sniff` says of an input, in any format that its content can show.
SniffReport describe_input(const std::shared_ptr<Input>& input, const Options& options,
                           Control* control = nullptr);

}  // namespace cleave
