#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "io/input.h"

namespace cleave {

/// Fills some of its span and returns how much, or 0 at the end. It is called from any thread, one
/// at a time. The Control may be null.
using ReadStream = std::function<std::size_t(std::span<char>, const Control*)>;

/// Makes a stream readable many times, by keeping the bytes that have been read.
std::shared_ptr<Input> stream_input(std::string name, ReadStream read);

}  // namespace cleave
