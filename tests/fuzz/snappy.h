#pragma once

#include <fuzzer/FuzzedDataProvider.h>

namespace cleave {

/// Compresses a text made from `bytes` with our Snappy encoder, and aborts unless the Snappy
/// library decodes it to the same text.
void check_snappy(FuzzedDataProvider& bytes);

}  // namespace cleave
