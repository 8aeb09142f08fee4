#pragma once

#include <memory>

#include "table/delta/layout.h"
#include "table/table.h"

namespace cleave::delta {

std::unique_ptr<Table> open(std::unique_ptr<Storage> storage, Layout layout,
                            const Control* control);

}  // namespace cleave::delta
