#include "core/simd.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "core/environment.h"
#include "core/error.h"
#include "core/strings.h"

namespace cleave {
namespace {

struct SimdTarget {
  std::string_view name;
  std::int64_t bits;
};

const std::vector<SimdTarget>& usable_targets() {
  static const std::vector<SimdTarget> usable = [] {
    std::vector<SimdTarget> all = {{"avx512", HWY_AVX3_DL},
                                   {"avx2", HWY_AVX2},
                                   {"sse4", HWY_SSE4},
                                   {"sse2", HWY_SSE2},
                                   {"neon", HWY_NEON | HWY_NEON_WITHOUT_AES}};
    const std::int64_t supported = hwy::SupportedTargets() & HWY_TARGETS;
    std::erase_if(all, [&](const SimdTarget& target) { return (target.bits & supported) == 0; });
    all.push_back({"reference", HWY_STATIC_TARGET});
    return all;
  }();
  return usable;
}

std::atomic<const SimdTarget*> chosen_target = nullptr;

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const SimdTarget& target : usable_targets()) names.emplace_back(target.name);
  return names;
}

void force_simd_target(std::string_view name) {
  const auto& usable = usable_targets();
  const auto found =
      name.empty() ? usable.begin() : std::ranges::find(usable, name, &SimdTarget::name);
  if (found == usable.end()) {
    throw Error(ErrorKind::kUsage,
                fmt::format("CLEAVE_SIMD takes one of {} on this machine, not '{}'",
                            fmt::join(simd_targets(), ", "), visible(name)));
  }
  // Highway gives better targets lower bits, so this disables all that are better.
  hwy::DisableTargets((found->bits & -found->bits) - 1);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  chosen_target = &*found;
}

std::string simd_target() {
  static std::once_flag once;
  std::call_once(once, [] {
    if (chosen_target == nullptr) force_simd_target(environment("CLEAVE_SIMD"));
  });
  return std::string(chosen_target.load()->name);
}

}  // namespace cleave
