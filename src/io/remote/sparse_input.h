#pragma once

#include <memory>

#include "io/input.h"

namespace cleave::remote {

/// The same file for a reader that wants a few of its ranges, such as some of its columns. It
/// fetches little more than it is asked for, and opens only as stored bytes that are not decoded.
/// An input that is not on a server that serves ranges comes back as it is.
std::shared_ptr<Input> sparse_input(const std::shared_ptr<Input>& input);

}  // namespace cleave::remote
