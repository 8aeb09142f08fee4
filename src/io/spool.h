#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "io/input.h"

namespace cleave {

class Spool;

/// Makes bytes that come only once readable many times, by keeping those that have been read.
class SpooledInput final : public Input {
 public:
  /// Fills some of its span and returns how much, or 0 at the end. The Control may be null.
  using Pull = std::function<std::size_t(std::span<char>, const Control*)>;

  SpooledInput(std::string name, Pull pull);

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override { return std::nullopt; }
  [[nodiscard]] std::unique_ptr<Text> open(const OpenOptions& options) override;

 private:
  std::string name_;
  std::shared_ptr<Spool> spool_;  ///< Shared with the passes, which may outlive the input.
};

}  // namespace cleave
