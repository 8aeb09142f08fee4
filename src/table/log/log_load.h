#pragma once

#include <memory>

#include "table/log/writer.h"

namespace cleave::delta {

/// `Table::begin` for a Delta table.
std::unique_ptr<Load> begin_load(const Access& access);

}  // namespace cleave::delta
