#pragma once

#include <functional>
#include <string_view>

#include "incidents/cause_summary.h"
#include "incidents/pool.h"

namespace cleave::incidents {

/// Streams one JSON object: the overview, the incidents as they come, and the count of each cause.
class JsonWriter final : public Consumer {
 public:
  using Write = std::function<void(std::string_view)>;

  JsonWriter(Write write, const Overview& overview);

  std::function<void()> take(std::span<const Incident> batch) override;
  void finish(const CauseSummary& summary);

 private:
  Write write_;
  bool is_utc_;
  Pool<std::string> texts_;
};

}  // namespace cleave::incidents
