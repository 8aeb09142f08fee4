#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cleave {

/// The instruction sets that this build and this CPU share, best first: some of `avx512`, `avx2`,
/// `sse4`, `sse2` and `neon`. The last is always `reference`, which reads without any kernel.
std::vector<std::string> simd_targets();

/// Makes every kernel in the process use one of `simd_targets`, or the best if `name` is empty.
/// Call it while no job runs. Throws a usage error for any other name.
void force_simd_target(std::string_view name);

/// The target in use. The first call obeys the environment variable CLEAVE_SIMD.
std::string simd_target();

}  // namespace cleave
