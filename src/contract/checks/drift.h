#pragma once

#include "contract/spec/contract.h"
#include "formats/layout.h"

namespace cleave {

/// Throws a refusal with the difference if an input's columns, delimiter, quote or encoding are
/// not the contract's.
void refuse_drift(const Contract& contract, Input& input, const Layout& layout,
                  const Control* control);

}  // namespace cleave
