#pragma once

#include <cstddef>
#include <map>
#include <span>

#include "core/control.h"
#include "io/input.h"

namespace cleave {

/// Maps the place of each file whose content is the start of another's to that other, as with a
/// copy taken while the file grew. Of equal files the first is the original. A file of fewer than
/// two lines is no copy, since files share their header. Null places are passed over.
std::map<std::size_t, Input*> find_cut_copies(std::span<Input* const> files, unsigned threads,
                                              const Control* control);

}  // namespace cleave
