#pragma once

#include "core/record_log.h"

namespace cleave {

/// For a read that only needs to know that bad records have somewhere to go.
class UnusedLog final : public RecordLog {
 public:
  [[nodiscard]] bool can_restart() const override { return true; }
  void restart() override {}
  void add(std::span<const LoggedRecord> /*records*/) override {}
};

}  // namespace cleave
