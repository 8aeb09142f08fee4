#pragma once

#include <cstddef>

#include "read/plan.h"

/// Settles for each input whether a backslash inside quotes is Spark's escape, where no option says
/// and the start of the input does not show it. See `sniff/spark_escapes.h` for the signs.
namespace cleave {

/// The options by which the layout of the input `number` is found.
Options options_for_layout(const Plan& plan, std::size_t number);

/// Whether the start of some input reads differently with Spark's escapes and without.
bool has_escape_doubt(const Plan& plan);

/// Whether an input whose escape is still open is likely to turn out as Spark's.
bool expects_late_escapes(const Plan& plan);

/// Reads each open input up to its first sign, and fills `plan.escapes`. One without a sign follows
/// the other inputs, or its name. Throws a data error if that leaves two readings.
void settle_escapes(Plan& plan);

}  // namespace cleave
