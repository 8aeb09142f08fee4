#pragma once

#include <string>
#include <vector>

#include "formats/delimited/sniff/spark_escapes.h"
#include "formats/plan.h"

/// Settles for each input whether a backslash inside quotes is Spark's escape, where no option says
/// and the start of the input does not show it. See `sniff/spark_escapes.h` for the signs.
///
/// A table remembers the answer under the key `escape`: `spark`, `none`, or `?` if neither holds
/// for the whole feed.
namespace cleave {

/// The options by which the layout of `input` is found. `settled` is its entry in the result of
/// `settle_escapes`, or `kMoot`.
Options options_for_layout(const Plan& plan, const Input& input,
                           EscapeSign settled = EscapeSign::kMoot);

/// Whether the start of some input reads differently with Spark's escapes and without.
bool has_escape_doubt(const Plan& plan);

/// Whether an input whose escape is still open is likely to turn out as Spark's.
bool expects_late_escapes(const Plan& plan);

/// `Format::look_ahead`: reads an open input up to its first sign.
std::string find_escape_sign(const Plan& plan, const Source& source);

/// Looks ahead in each open input, and returns `kFor` or `kAgainst` for it. One
/// without a sign follows the other inputs, the table's memory, its name or its own values. Throws
/// a data error if that leaves two readings.
std::vector<EscapeSign> settle_escapes(const Plan& plan);

/// Adds the escape that the inputs of a finished read showed, or that an option gave.
void add_used_escape(const Plan& plan, Spellings& spellings);

}  // namespace cleave
